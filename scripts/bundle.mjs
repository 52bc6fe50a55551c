// Bundles the hook into dist/hook.cjs, since it starts anew for each event, and loading a module costs more than
// running it. `npm run build` runs this after tsc.
// Usage: node scripts/bundle.mjs [the node_modules folder that holds esbuild]

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, sep } from "node:path";
import { root } from "./lib/run.mjs";

const dist = join(root, "dist");

const PRELUDE = `"use strict";
const __moduleUrl = (path) => require("node:url").pathToFileURL(__dirname + "/" + path).href;
const __onFirstUse = (name, loaded) => new Proxy({}, { get: (_, key) => (loaded ??= require(name))[key] });`;

/** Each module goes on finding the package's files from where its own file lies. */
const keepModuleUrls = {
  name: "keep-module-urls",
  setup(build) {
    build.onLoad({ filter: /\.js$/ }, ({ path }) => {
      const url = `__moduleUrl(${JSON.stringify(relative(dist, path).replaceAll(sep, "/"))})`;
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
    });
  },
};

const modules = process.argv[2] ?? join(root, "node_modules");
const esbuild = createRequire(modules + sep)("esbuild");
const { outputFiles } = await esbuild.build({
  entryPoints: [join(dist, "hosts/agents/hook.js")],
  absWorkingDir: dist,
  bundle: true,
  packages: "external",
  platform: "node",
  target: "node20",
  format: "cjs",
  banner: { js: PRELUDE },
  plugins: [keepModuleUrls],
  write: false,
});
// Few calls need node:child_process or node:crypto, and each takes milliseconds to load.
const text = outputFiles[0].text.replace(
  /\b(import_\w+) = require\(("(?!node:(?:fs|path)")[^"]+")\)/g,
  "$1 = __onFirstUse($2)",
);
writeFileSync(join(dist, "hook.cjs"), (await esbuild.transform(text, { minifyWhitespace: true })).code);
