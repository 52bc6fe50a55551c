/** How wide the output may be, and how it is coloured. */

/** The names are those of pi's theme colours, so that its theme can paint for us. */
export type Tone = "error" | "warning" | "success" | "accent" | "muted" | "text";

export interface Style {
  /** Absent when the output is not a terminal: prose then stays on one line, for `grep`. */
  columns: number | undefined;
  paint(tone: Tone, text: string): string;
}

const MIN_COLUMNS = 40;
const COLUMNS_WITHOUT_TERMINAL = 160;
const ANSI: Record<Tone, string> = {
  error: "1;31",
  warning: "1;33",
  success: "1;32",
  accent: "1;34",
  muted: "2",
  text: "0",
};

export const PLAIN: Style = { columns: undefined, paint: (_, text) => text };

export function styleOf(stream: NodeJS.WriteStream): Style {
  if (!stream.isTTY) return PLAIN;
  const coloured = !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return {
    columns: stream.columns || undefined,
    paint: coloured ? (tone, text) => `\x1b[${ANSI[tone]}m${text}\x1b[0m` : PLAIN.paint,
  };
}

/** The width at which commands and source lines are cut. */
export function lineWidth({ columns }: Style): number {
  return Math.max(columns ?? COLUMNS_WITHOUT_TERMINAL, MIN_COLUMNS);
}
