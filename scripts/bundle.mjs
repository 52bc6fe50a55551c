// Bundles what a user waits for, from the modules in dist: the hook, into dist/hook.cjs, and what pi loads when a
// session starts, in place. Loading a module costs more than running it. `npm run build` runs this after tsc.
// Usage: node scripts/bundle.mjs [the node_modules folder that holds esbuild]

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, sep } from "node:path";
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

const session = join(dist, "hosts/pi/session.js");
const fromSession = (path) => `./${relative(dirname(session), path).replaceAll(sep, "/")}`;

/** What is imported on first use stays outside, with its own copies of the modules. So they share by `Symbol.for` alone. */
const keepLaterImports = {
  name: "keep-later-imports",
  setup(build) {
    build.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === "dynamic-import" ? { path: fromSession(join(resolveDir, path)), external: true } : undefined,
    );
    build.onLoad({ filter: /\.js$/ }, ({ path }) => {
      const url = `new URL(${JSON.stringify(fromSession(path))}, import.meta.url).href`;
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
    });
  },
};

await esbuild.build({
  entryPoints: [session],
  outfile: session,
  allowOverwrite: true,
  absWorkingDir: dist,
  bundle: true,
  packages: "external",
  platform: "node",
  target: "node20",
  format: "esm",
  plugins: [keepLaterImports],
});
