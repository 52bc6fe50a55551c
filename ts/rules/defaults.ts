/** The rules that apply unless a config turns them off. Their logic is in `command`, so an added `when` narrows it. */

import type { ArgumentTests, CommandForm, Rule } from "../types/index.js";

const HELP: ArgumentTests = { flag: ["-h", "--help"] };

const push: CommandForm = { program: "git", subcommand: "push", except: [HELP, { flag: "--dry-run" }] };
const forcedPush: readonly CommandForm[] = [
  { ...push, flag: ["--force", "--mirror"] },
  { ...push, operand: /^\+./ },
];

const hardReset: CommandForm = { program: "git", subcommand: "reset", flag: "--hard", except: [HELP] };

const removal: CommandForm = { program: "rm", flag: "--recursive", except: [{ flag: "--help" }] };
const rootRemoval: readonly CommandForm[] = [
  { ...removal, path: /^\/$/, and: { flag: ["--force", "--no-preserve-root"] } },
  { ...removal, path: /^\/\.?\*+$/ },
];

const CANNOT_HANG: readonly ArgumentTests[] = [
  HELP,
  { flag: ["-v", "--version", "--watch=false", "--watchAll=false"] },
  { wrapper: ["timeout", "gtimeout"] },
  { timeout: true },
  { background: true },
];
const SCRIPTS = ["dev", "start", "watch", "serve"];
/** These run a package's own programs without being told `exec`. */
const RUNNERS = ["pnpm", "yarn", "bun"];
const SERVERS: Record<string, string[]> = {
  astro: ["dev", "preview"],
  next: ["dev", "start"],
  nuxt: ["dev"],
  ng: ["serve"],
  tsx: ["watch"],
  vitest: ["watch", "dev"],
  webpack: ["serve", "watch"],
};
const endless: CommandForm[] = [
  { program: "npm", subcommand: ["start", ...SCRIPTS.map((script) => `run ${script}`)] },
  { program: RUNNERS, subcommand: SCRIPTS.flatMap((script) => [script, `run ${script}`]) },
  { program: ["npm", ...RUNNERS], operand: /^--watch(All)?$/ },
  { program: "yarn", subcommand: SCRIPTS.flatMap((script) => [`workspace * ${script}`, `workspace * run ${script}`]) },
  { program: "deno", subcommand: SCRIPTS.map((script) => `task ${script}`) },
  { program: ["nodemon", "webpack-dev-server"] },
  { program: "vite", except: [{ subcommand: ["build", "optimize"] }] },
  { program: ["tsc", "vite", "webpack", "rollup"], flag: ["--watch", "-w"] },
  {
    program: ["jest", "vitest", "mocha", "esbuild", "node", "tsx", "npx", ...RUNNERS],
    flag: ["--watch", "--watchAll"],
  },
  { program: RUNNERS, subcommand: ["vite", "nodemon"], except: [{ subcommand: ["vite build", "vite optimize"] }] },
  ...Object.entries(SERVERS).flatMap(([program, subcommands]) => [
    { program, subcommand: subcommands },
    { program: RUNNERS, subcommand: subcommands.map((subcommand) => `${program} ${subcommand}`) },
  ]),
];
const longRunning: readonly CommandForm[] = endless.map((form) => ({
  ...form,
  except: [...CANNOT_HANG, ...(form.except ?? [])],
}));

export const DEFAULT_RULES = [
  {
    name: "no-force-push",
    tool: "bash",
    field: "command",
    command: forcedPush,
    reason:
      "A force push can discard commits on the remote. Push a new commit instead, or use --force-with-lease if the history has to be rewritten.",
    examples: {
      block: ["git push --force", "git push -uf origin topic", "git push origin +main", "git push --mirror backup"],
      allow: ["git push --force-with-lease", "git push -o perf", "git push --force --dry-run", "echo git push -f"],
    },
  },
  {
    name: "no-hard-reset",
    tool: "bash",
    field: "command",
    command: hardReset,
    reason: "A hard reset discards uncommitted work for good. Use git stash, git reset --keep or git revert.",
    examples: {
      block: ["git reset --hard", "git -C web reset HEAD~1 --hard"],
      allow: ["git reset --soft HEAD~1", "git reset -- --hard"],
    },
  },
  {
    name: "no-rm-rf-slash",
    tool: "bash",
    field: "command",
    command: rootRemoval,
    reason: "This would delete the whole file system. Name the folder to remove, and check for an empty variable.",
    noOverride: true,
    examples: {
      block: ["rm -rf /", "rm -rf /*", 'dir=; rm -rf "$dir/"', "cd / && rm -rf *"],
      allow: ["rm -rf /tmp/build", "rm -rf node_modules"],
    },
  },
  {
    name: "no-long-running-commands",
    tool: "bash",
    field: "command",
    command: longRunning,
    reason:
      "A dev server or watcher never exits, so this call would hang. Run it under `timeout`, or ask the user to start it in another terminal.",
    examples: {
      block: ["npm run dev", "npx vite", "tsc -p . --watch", "pnpm next dev", "npm run dev &"],
      allow: [
        "npm run dev-setup",
        "vite build",
        "timeout 20 npm run dev",
        "npm install -D nodemon",
        "npm run dev > dev.log 2>&1 &",
      ],
    },
  },
] as const satisfies readonly Rule[];
