// `npm run bench`: runs the benchmarks on a Node that can also load their peers, pi and pi-durable.

import { dirname, join } from "node:path";
import { attempt, root, withPath } from "./lib/run.mjs";
import { nodeForPi } from "./lib/setup.mjs";

const node = nodeForPi() ?? process.execPath;
const options = { cwd: process.env.INIT_CWD, env: withPath(dirname(node)) };
process.exit(attempt(node, [join(root, "bench/index.mjs"), ...process.argv.slice(2)], options));
