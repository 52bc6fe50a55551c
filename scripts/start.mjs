// `npm start`: builds, then hands its arguments to the CLI, or with none shows the guard judging a few commands.

import { join } from "node:path";
import { attempt, fail, root } from "./lib/run.mjs";

const TOUR = [
  ["check", "git push --force"],
  ["check", "echo 'git push --force'"],
  ["check", "timeout 9 git reset HEAD~1 --hard"],
  ["explain", `flag=-f; cd web && sudo sh -c "npm test && git push $flag origin main"`],
];

/** @param {string[]} args */
const cli = (args) =>
  attempt(process.execPath, [join(root, "dist/cli/main.js"), ...args], { cwd: process.env.INIT_CWD });

if (process.argv.length > 2) process.exit(cli(process.argv.slice(2)));

for (const [subcommand, command] of TOUR) {
  console.log(`$ pi-steering ${subcommand} ${command.includes("'") ? `"${command}"` : `'${command}'`}`);
  if (cli([subcommand, command]) > 1) fail("The guard could not judge this command.");
  console.log();
}
console.log("Nothing above was run. Try your own: npm start -- explain 'git push -f'");
