/**
 * Decides whether a project's config may run. pi calls a folder trusted when it holds nothing that pi itself would
 * load, so its word alone would let any cloned repository run code through `.pi/steering.ts`.
 */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../config/values.js";
import { printable } from "../../terminal/text.js";
import { saveAnswer, savedDecision } from "../shared/trust-store.js";
import type { Context } from "./pi.js";
import { notify, userInterface } from "./ui.js";

/** When `.pi` holds one of these, pi has put the question itself. */
const GATED_BY_PI = [
  "settings.json",
  "mcp.json",
  "extensions",
  "skills",
  "prompts",
  "themes",
  "SYSTEM.md",
  "APPEND_SYSTEM.md",
];
const CHOICES: Record<string, boolean> = { "Trust it": true, "Do not trust it": false };

export interface TrustOptions {
  ctx: Context;
  /** pi's `defaultProjectTrust`. */
  fallback: string | undefined;
  onQuestion: () => void;
}

export async function isTrusted(configFile: string, { ctx, fallback, onQuestion }: TrustOptions): Promise<boolean> {
  const decided = earlierDecision(configFile, ctx);
  if (decided !== undefined) return decided;
  if (fallback === "always" || fallback === "never") return fallback === "always";
  const ui = userInterface(ctx);
  if (!ui) return true;
  onQuestion();
  const title = `Trust this project's steering config?\n  ${printable(configFile)}\n\nLoading it runs its code with your permissions.`;
  const answer = CHOICES[(await ui.select(title, Object.keys(CHOICES), { blockedKind: "permission" })) ?? ""];
  if (answer === undefined) return false;
  try {
    saveAnswer(configFile, answer);
  } catch (error) {
    notify(ctx, `Steering could not save your answer, and will ask again: ${messageOf(error)}`, "warning");
  }
  return answer;
}

function earlierDecision(configFile: string, ctx: Context): boolean | undefined {
  if (ctx.isProjectTrusted?.() === false) return false;
  // pi tells extensions only the outcome, so its flag and its store are read to learn whether anyone decided.
  if (process.argv.includes("--approve") || process.argv.includes("-a")) return true;
  const wasAsked = GATED_BY_PI.some((name) => existsSync(join(ctx.cwd, ".pi", name)));
  return savedDecision(configFile, ctx.cwd) ?? (wasAsked || undefined);
}
