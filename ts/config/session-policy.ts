/** The policy for a directory: its configs and the built-in rules. */

import { resolve } from "node:path";
import { type AgentName, guardedAgentFiles } from "./agents.js";
import { diagnostic, problemOf } from "./diagnostics.js";
import { approvalsFile, checkpointsDir, piSettingsFiles, sessionsDir, trustFiles } from "./places.js";
import { projectOf } from "./project.js";
import { readLayers, type Trust } from "./read-layers.js";
import { type Resolution, resolveLayers } from "./resolve.js";
import type { DefaultPacks } from "./settle.js";
import { listOf, messageOf } from "./values.js";

interface LoadOptions {
  trust?: Trust;
  /** Default: all. */
  defaultPacks?: DefaultPacks;
  /** The file that holds the session's answers and passes, which the agent must not write. */
  sessionFile?: string | undefined;
  /** The agent whose hook is running. Its settings are protected wherever the hook is installed. */
  agent?: AgentName;
}

/** The files that hold the user's answers, or that load the guard. */
function answerFiles(cwd: string, { agent, sessionFile }: LoadOptions): string[] {
  return [
    ...trustFiles(),
    approvalsFile(),
    checkpointsDir(),
    sessionsDir(),
    ...piSettingsFiles(cwd),
    ...guardedAgentFiles([projectOf(cwd), resolve(cwd)], agent),
    ...listOf(sessionFile),
  ];
}

/**
 * A bad config never makes this throw. `trust` is asked about each project config before that is run, and `files`
 * are those that loaded, nearest first.
 */
export async function loadPolicy(cwd: string, options: LoadOptions = {}): Promise<Resolution & { files: string[] }> {
  const { layers, root, places, diagnostics } = await readLayers(cwd, options.trust);
  const defaults = { defaultRules: true, selfProtection: true, packs: options.defaultPacks ?? "all" };
  const host = { defaults, root, project: projectOf(cwd) };
  let resolution: Resolution;
  try {
    resolution = resolveLayers(layers, host);
  } catch (error) {
    // A getter or a proxy in a config runs the user's code as late as this.
    const message = `reading the configs threw, so only the built-in rules loaded: ${messageOf(error)}`;
    diagnostics.push(diagnostic("error", "layer-import-failed", message, undefined));
    resolution = resolveLayers([], host);
  }
  const files = layers.flatMap(({ path }) => path ?? []);
  diagnostics.push(...resolution.diagnostics, ...resolution.dropped);
  return {
    ...resolution,
    policy: { ...resolution.policy, protected: { configFolders: places, answerFiles: answerFiles(cwd, options) } },
    diagnostics,
    problem: problemOf(diagnostics, resolution.merged.settings.failOnWarnings),
    files,
  };
}
