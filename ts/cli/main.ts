#!/usr/bin/env node
/**
 * The `pi-steering` program. A hook starts afresh for each tool call, so it runs from one bundled file, with V8's cache
 * of it. This file is CommonJS, because starting Node's loader of ES modules would add a tenth to a hook's time.
 */

if (process.argv[2] === "hook") {
  const { HOME, LOCALAPPDATA, XDG_CACHE_HOME } = process.env;
  const usual = process.platform === "win32" ? LOCALAPPDATA : HOME && `${HOME}/.cache`;
  const cache = XDG_CACHE_HOME?.startsWith("/") ? XDG_CACHE_HOME : usual;
  if (cache) require("node:module").enableCompileCache?.(`${cache}/pi-steering-native/v8`);
  require("../hook.cjs").run(process.argv.slice(3));
} else {
  void import("../hosts/cli/main.js");
}
