// Compiled, not run, by hosts.test.mjs.

import type { BashOperations } from "@earendil-works/pi-coding-agent";
import type { ExecutionEnv } from "@earendil-works/pi-durable/env";
import type { NodeExecutionEnv } from "@earendil-works/pi-durable/env/node";
import { createBashOperations, NativeExecutionEnv } from "pi-steering-native/env";

declare const options: ConstructorParameters<typeof NodeExecutionEnv>[0];

export const env: Required<ExecutionEnv> = new NativeExecutionEnv(options);
export const operations: BashOperations = createBashOperations();
