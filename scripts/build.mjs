// `npm run build`. With --installing it is npm's prepare step, where npm has already chosen the dependencies.

import { parseArgs } from "node:util";
import { build } from "./lib/build.mjs";
import { installDependencies } from "./lib/setup.mjs";

const { values } = parseArgs({ options: { debug: { type: "boolean" }, installing: { type: "boolean" } } });
if (!values.installing) installDependencies();
build({ debug: values.debug });
