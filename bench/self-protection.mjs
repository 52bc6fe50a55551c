// The rules that guard the config in a pi session, for benchmarks that run on the testing kit.

import { builtInRule } from "../dist/config/built-in.js";
import { loadPolicy } from "../dist/config/session-policy.js";

export async function selfProtection(cwd) {
  const { policy } = await loadPolicy(cwd, { trust: () => false });
  return ["protect-steering-config", "protect-steering-commands"].map((name) => builtInRule(name, policy.protected));
}
