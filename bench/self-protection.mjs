// The rules that guard the config in a pi session, for benchmarks that run on the testing kit.

import { loadPolicy } from "../dist/config/session-policy.js";

export async function selfProtection(cwd) {
  const { policy } = await loadPolicy(cwd, { trust: () => false });
  return policy.rules.map(({ rule }) => rule).filter(({ name }) => name.startsWith("protect-steering"));
}
