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

/** A string is a bash command. */
export type Example = string | ToolCallShorthand;
