/** The testing kit: judge calls by a config, or try one predicate or observer, with no pi and no test framework. */

export type {
  BashShorthand,
  EditShorthand,
  OtherToolShorthand,
  ReadShorthand,
  ToolCallShorthand,
  WriteShorthand,
} from "../../types/index.js";
export * from "./contexts.js";
export {
  type ExpectBlocksOptions,
  expectAllows,
  expectAsks,
  expectBlocks,
  expectRuleFires,
  expectWarns,
} from "./expect.js";
export { type Harness, type LoadHarnessOptions, loadHarness, type Verdict } from "./harness.js";
export * from "./host.js";
export * from "./matrix.js";
