// The peer: the least that a guard in TypeScript does. It parses, unwraps and tries each RegExp on each command.

import {
  expandWrapperCommands,
  extractAllCommandsFromAST,
  getBasename,
  getCommandArgs,
  parse,
} from "@cad0p/unbash-walker";

export const DEFAULT_PATTERNS = [
  /^git\b.*\bpush\b.*\s(--force(\s|$)|-f\b)/,
  /^git\b.*\breset\b.*\s--hard\b/,
  /^rm\s+-\w*[rR]\w*\s.*\/(\s|$)/,
  /^((npm|pnpm|yarn) (run )?(dev|start)\b|nodemon\b|vite$|tsc .*--watch)/,
];

export function plainGuard(patterns) {
  return async ({ input: { command } }) => {
    const { commands } = expandWrapperCommands(extractAllCommandsFromAST(parse(command), command));
    const texts = commands.map((found) => `${getBasename(found)} ${getCommandArgs(found).join(" ")}`.trim());
    for (const pattern of patterns) {
      for (const text of texts) if (pattern.test(text)) return { block: true, reason: pattern.source };
    }
    return undefined;
  };
}
