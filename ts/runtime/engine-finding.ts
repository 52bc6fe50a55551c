/** The block for a call that could not be judged. */

import { addon } from "../addon.js";
import type { Finding } from "./api.js";

export function engineFinding(cause: string): Finding {
  return { rule: "engine", source: "internal", action: "block", message: addon().engineMessage(cause), subject: "" };
}
