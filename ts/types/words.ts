/** Shell words as callbacks and tracker modifiers receive them. */

export interface Word {
  /** With its quotes. */
  text: string;
  /** Without its quotes. */
  value: string;
  /** UTF-16 offset of the word's start. */
  pos: number;
  /** UTF-16 offset just past the word. */
  end: number;
  /** Absent on a word with no quoting and no expansion. */
  parts?: WordPart[];
}

/** An argument whose `text` and `value` have known variables and `~` filled in. */
export interface PredicateWord extends Word {
  /** The word as it was written. */
  rawText: string;
}

interface Part<Type extends string> {
  type: Type;
  /** The part as it was written. */
  text: string;
}

interface TextPart<Type extends string> extends Part<Type> {
  value: string;
}

interface QuotedPart<Type extends string> extends Part<Type> {
  parts: WordPart[];
}

interface SubstitutionPart<Type extends string> extends Part<Type> {
  /** The script between the delimiters. */
  inner?: string | undefined;
  script?: Script | undefined;
}

interface ParameterPart extends Part<"ParameterExpansion"> {
  parameter: string;
  index?: string | undefined;
  indirect?: boolean | undefined;
  length?: boolean | undefined;
  operator?: string | undefined;
  operand?: Word | undefined;
  slice?: { offset: Word; length?: Word | undefined } | undefined;
  replace?: { pattern: Word; replacement: Word } | undefined;
}

export type WordPart =
  | TextPart<"Literal">
  | TextPart<"SingleQuoted">
  | TextPart<"AnsiCQuoted">
  | QuotedPart<"DoubleQuoted">
  | QuotedPart<"LocaleString">
  | Part<"SimpleExpansion">
  | ParameterPart
  | SubstitutionPart<"CommandExpansion">
  | (SubstitutionPart<"ProcessSubstitution"> & { operator: "<" | ">" })
  | Part<"ArithmeticExpansion">
  | (Part<"ExtendedGlob"> & { operator: string; pattern: string })
  | Part<"BraceExpansion">;

/** What every node of an `unbash` syntax tree has. Import from `unbash` for the detail. */
export interface Node {
  type: string;
  pos: number;
  end: number;
}

export interface Script extends Node {
  type: "Script";
  commands: Node[];
}

export interface Command extends Node {
  type: "Command";
  name: Word | undefined;
  suffix: Word[];
}

/** A command as `@cad0p/unbash-walker` lists it. No callback receives one. */
export interface CommandRef {
  node: Command;
  source: string;
  group: number;
  joiner?: "|" | "&&" | "||" | ";";
}

/** What `walk` of `@cad0p/unbash-walker` returns. */
export type WalkResult<State extends Record<string, unknown>> = Map<CommandRef, State>;
