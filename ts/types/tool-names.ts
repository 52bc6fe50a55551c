/**
 * "Any tool name but these", which TypeScript has no operator for. With plain `string`, a mistyped bash rule would
 * pass as a rule for some other tool. So the complement is spelled out, as the prefixes that lead to no excluded name.
 */

type Characters<Text extends string> = Text extends `${infer First}${infer Rest}` ? First | Characters<Rest> : never;

type Letter = Characters<"abcdefghijklmnopqrstuvwxyz">;

type NameCharacter = Letter | Uppercase<Letter> | Characters<"0123456789_-.:">;

type NamesBut<Excluded extends string, Prefix extends string> = Prefix extends unknown
  ? [Extract<Excluded, `${Prefix}${string}`>] extends [never]
    ? `${Prefix}${string}`
    : Exclude<Prefix, Excluded> | NamesBut<Excluded, `${Prefix}${NameCharacter}`>
  : never;

/** The name of a tool that has no rule type of its own. Cast to this when the name is not a literal. */
export type OtherToolName = NamesBut<"bash" | "write" | "edit" | "file", NameCharacter>;
