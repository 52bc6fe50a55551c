/** Short ways to write a tool call, for tests and for a rule's examples. */

interface Located {
  /** The session's directory for this call. */
  cwd?: string;
}

export interface BashShorthand extends Located {
  command: string;
}

export interface WriteShorthand extends Located {
  write: { path: string; content: string };
}

export interface EditShorthand extends Located {
  edit: { path: string; edits: ReadonlyArray<{ oldText: string; newText: string }> };
}

export interface ReadShorthand extends Located {
  read: { path: string };
}

/** A call of any tool, MCP tools included. */
export interface OtherToolShorthand extends Located {
  tool: string;
  input: Record<string, unknown>;
}

export type ToolCallShorthand = BashShorthand | WriteShorthand | EditShorthand | ReadShorthand | OtherToolShorthand;

/** A call that came before an example. A string is a bash command that succeeded. */
export type EarlierCall = string | (ToolCallShorthand & { exitCode?: number });

/** With any of these, an example is judged in a scratch repository and not in the project. */
export interface Scene {
  /** The branch that is checked out. Default: `main`. */
  branch?: string;
  /** Text by path, committed and pushed on `main` and on `branch`. `~/` is a scratch home directory. */
  files?: Readonly<Record<string, string>>;
  /** Observers see these calls first. Writes and edits change the files, and no command is run. */
  after?: readonly EarlierCall[];
}

/** A string is a bash command. */
export type Example = string | (ToolCallShorthand & Scene);
