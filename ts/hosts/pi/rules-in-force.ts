/** Loads the session's config, and settles which rules hold when it is broken. */

import { formatDiagnostic } from "../../config/diagnostics.js";
import type { Policy } from "../../config/policy.js";
import { loadPolicy } from "../../config/session-policy.js";
import type { SteeringDiagnostic } from "../../types/index.js";
import { undecidedConfig } from "../shared/outage.js";
import { howToTrust } from "../shared/trust-store.js";
import { isTrusted, type TrustOptions } from "./trust.js";
import { notify, userInterface } from "./ui.js";

export interface RulesInForce {
  policy: Policy;
  files: string[];
  diagnostics: SteeringDiagnostic[];
  /** Set when a config was not run because there was nobody to ask. */
  undecided?: string | undefined;
  /** Set when the config is broken: what is wrong, and what is enforced meanwhile. */
  broken?: { problem: string; fallback: "last-good" | "partial" | "none" };
}

interface Remembered {
  lastGood?: Pick<RulesInForce, "policy" | "files">;
  /** The problem that the user chose to go on with. */
  accepted?: string;
}

/** `/reload` and a change of session discard module state, so what must outlive them hangs on the process. */
const MEMORY = Symbol.for("pi-steering-native.rules-in-force.v1");
const GO_ON = "Go on with the rules that did load? If not, tool calls are blocked until you mend it and /reload.";

export async function loadRules(options: TrustOptions & { isReplacement: boolean }): Promise<RulesInForce> {
  const { ctx, onQuestion, isReplacement } = options;
  // One for each config that is not run, in the order of their diagnostics.
  const remedies: (string | undefined)[] = [];
  const unanswered: string[] = [];
  const trust = async (file: string): Promise<boolean> => {
    const trusted = await isTrusted(file, options);
    if (trusted === false) remedies.push(howToTrust(file));
    if (trusted === undefined) {
      unanswered.push(file);
      remedies.push(undefined);
    }
    return trusted === true;
  };
  const { problem, ...rules } = await loadPolicy(ctx.cwd, {
    trust,
    sessionFile: ctx.sessionManager.getSessionFile?.(),
  });
  const loaded = { ...rules, undecided: unanswered.length > 0 ? undecidedConfig(unanswered) : undefined };
  if (loaded.undecided) notify(ctx, loaded.undecided, "error");
  for (const diagnostic of loaded.diagnostics) {
    const text = `Steering: ${formatDiagnostic(diagnostic)}`;
    if (diagnostic.kind === "layer-project-untrusted") {
      const remedy = remedies.shift();
      if (remedy !== undefined) notify(ctx, `${text}\n${remedy}`, "warning");
    } else if (problem === undefined || diagnostic.type === "info") {
      notify(ctx, text, "warning");
    }
  }

  const memory = memoryOf(ctx.cwd, isReplacement);
  if (problem === undefined) {
    memory.lastGood = { policy: loaded.policy, files: loaded.files };
    return loaded;
  }
  if (memory.lastGood) {
    notify(ctx, `The steering config is broken, so the last good rules stay in force.\n${problem}`, "error");
    return { ...loaded, ...memory.lastGood, broken: { problem, fallback: "last-good" } };
  }
  const ui = userInterface(ctx);
  if (ui && memory.accepted !== problem) {
    onQuestion();
    const { fitDialog } = await import("./dialog.js");
    const question = fitDialog([{ text: problem }, { text: GO_ON }], ctx);
    if (await ui.confirm("The steering config is broken", question, { blockedKind: "permission" })) {
      memory.accepted = problem;
    }
  }
  if (memory.accepted === problem) return { ...loaded, broken: { problem, fallback: "partial" } };
  notify(ctx, `The steering config is broken, so tool calls are blocked. Mend it, then /reload.\n${problem}`, "error");
  return { ...loaded, broken: { problem, fallback: "none" } };
}

function memoryOf(cwd: string, keep: boolean): Remembered {
  const holder = globalThis as { [MEMORY]?: Map<string, Remembered> };
  holder[MEMORY] ??= new Map();
  const memory = (keep && holder[MEMORY].get(cwd)) || {};
  holder[MEMORY].set(cwd, memory);
  return memory;
}
