/** What the model is told while the rules cannot be enforced. */

import { messageOf } from "../../config/values.js";

export function engineOutage(error: unknown): string {
  return `[steering:engine@internal] The guard cannot run, so this call is blocked. Tell the user:\n${messageOf(error)}`;
}

export function configOutage(problem: string): string {
  const remedy = "Ask the user to mend it and reload.";
  return `[steering:config@internal] The steering config is broken, so this call is blocked. ${remedy}\n${problem}`;
}

/** Running the config would run a stranger's code, and going on without it would turn somebody's rules off in silence. */
export function undecidedConfig(files: readonly string[]): string {
  return (
    `[steering:trust@internal] Nobody has said whether ${files.join(" and ")} may run, and there is nobody to ask. ` +
    "Until then, calls that may write are refused. The user can read it, and then run `pi-steering trust` in the " +
    "project to put it in force, or `pi-steering trust --revoke` to go on without it. Starting pi with `--approve` " +
    "trusts it for one run."
  );
}
