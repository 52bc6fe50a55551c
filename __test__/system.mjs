// What the tests must do in another way on Windows.

import { delimiter, dirname, join } from "node:path";

export const isWindows = process.platform === "win32";
/** Wine has no links, and its shell and git are Linux's, behind a stand-in. */
export const isWine = process.env.STEERING_TEST_IN_WINE !== undefined;

/** Options for a test that does not hold on Windows, or cannot run under Wine. */
export const notOnWindows = (why) => ({ skip: isWindows && why });
export const notInWine = (why) => ({ skip: isWine && why });
export const setsVariables = { skip: "bun" in process.versions && "Bun keeps a change to process.env from the addon" };
export const needsLinks = notInWine("it has no links");

/** Moves all that we look for or keep in a user's folders. The state folder is the same one on every system. */
export const homeVariables = (home) => ({
  HOME: home,
  ...(isWindows && { USERPROFILE: home, LOCALAPPDATA: join(home, ".local/state") }),
});

/** Has these folders, this Node, a shell and git. */
export const pathWith = (...folders) =>
  [...folders, dirname(process.execPath), ...(isWindows ? [process.env.PATH] : ["/usr/bin", "/bin"])].join(delimiter);

/** Gives this process another home and these variables, until the function that it returns is called. */
export function moveHome(home, more = {}) {
  const variables = { ...homeVariables(home), ...more };
  const saved = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
  setVariables(variables);
  return () => setVariables(saved);
}

function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}
