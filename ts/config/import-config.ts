/** Runs a config file afresh, with this package standing in for both of its names whether or not one is installed. */

import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Jiti, JitiOptions, TransformOptions } from "jiti";
import { AUTHORING_NAMES, authoringModule, PACKAGE_NAMES } from "./authoring-modules.js";
import { cachedCode, keepCode, sourceOf } from "./compile-cache.js";
import { readTextFile, readTextFileIfPresent } from "./files.js";
import { precompiled } from "./precompiled.js";

const require = createRequire(import.meta.url);

const PACKAGE_ROOT = new URL("../../", import.meta.url);
const OUR_CODE = new URL("../", import.meta.url).href;

/** A config that awaits something which never comes must not keep pi from starting. */
const TIME_LIMIT_SECONDS = 60;

interface Entry {
  specifier: string;
  url: string;
}

function ourEntries(): Entry[] {
  const manifest: { exports: Record<string, string | { default: string }> } = require("../../package.json");
  return Object.entries(manifest.exports).flatMap(([path, target]) =>
    PACKAGE_NAMES.map((name) => ({
      specifier: name + path.slice(1),
      url: new URL(typeof target === "string" ? target : target.default, PACKAGE_ROOT).href,
    })),
  );
}

/** Requiring jiti, rather than importing it, spares Node a scan of its whole bundle for export names. */
function createJiti(file: string, options: JitiOptions): Jiti {
  return (require("jiti") as typeof import("jiti")).createJiti(file, options);
}

/** jiti's own cache fails the load when it cannot be written, and runs an entry that is damaged. */
function compile(options: TransformOptions): { code: string } {
  const source = sourceOf(options.filename ?? "", options.source, options);
  const cached = cachedCode(source);
  if (cached !== undefined && !source.text.includes("\ufffd")) return { code: cached };
  requireUtf8(pathToFileURL(source.filename).href);
  const code = createJiti(source.filename, { fsCache: false }).transform(options);
  if (!code.includes("__JITI_ERROR__")) keepCode(source, code);
  return { code };
}

/** Loaders put U+FFFD for what they cannot decode, and a pattern that holds one would never match. */
function requireUtf8(url: string): void {
  if (isUsersOwn(url) && /\.([cm]?[jt]s|json)$/.test(url)) readTextFileIfPresent(fileURLToPath(url));
}

async function newJiti(file: string, entries: readonly Entry[]): Promise<Jiti> {
  const loaded = AUTHORING_NAMES.map(async (name): Promise<[string, object]> => [name, await authoringModule(name)]);
  const aliased = entries.filter(({ specifier }) => !AUTHORING_NAMES.includes(specifier));
  const options: JitiOptions = {
    virtualModules: Object.fromEntries(await Promise.all(loaded)),
    alias: Object.fromEntries(aliased.map(({ specifier, url }) => [specifier, fileURLToPath(url)])),
    fsCache: false,
    transform: compile,
    moduleCache: false,
    tryNative: false,
  };
  return createJiti(file, options);
}

function isUsersOwn(url: string): boolean {
  return url.startsWith("file:") && !url.includes("/node_modules/") && !url.startsWith(OUR_CODE);
}

/**
 * jiti leaves JavaScript modules to the runtime, which knows nothing of our names and never forgets a module.
 * Where there are resolution hooks (Node 22.15 and later), one mends both for as long as the config is loading.
 */
function hookNativeImports(entries: readonly Entry[]): { deregister(): void } | undefined {
  const mark = `?steering-load=${process.hrtime.bigint()}`;
  return (require("node:module") as typeof import("node:module")).registerHooks?.({
    resolve(specifier, context, next) {
      const ours = entries.find((entry) => entry.specifier === specifier);
      if (ours) return { url: ours.url, shortCircuit: true };
      const found = next(specifier, context);
      requireUtf8(found.url);
      const parent = context.parentURL ?? "";
      const fromConfig = parent.includes("/jiti/lib/") || (parent.endsWith(mark) && specifier.startsWith("."));
      const isUsersScript = isUsersOwn(found.url) && /\.[cm]?js$/.test(found.url);
      return fromConfig && isUsersScript ? { ...found, url: found.url + mark } : found;
    },
  });
}

/** JSON and CommonJS files go through `require`, whose cache would hide an edit from the next load. */
function requiredSince(before: ReadonlySet<string>): string[] {
  return Object.keys(require.cache).filter(
    (file) => !before.has(file) && /\.(json|c?js)$/.test(file) && isUsersOwn(pathToFileURL(file).href),
  );
}

async function importWithJiti(file: string): Promise<unknown> {
  const entries = ourEntries();
  const jiti = await newJiti(file, entries);
  const required = new Set(Object.keys(require.cache));
  const hooks = hookNativeImports(entries);
  try {
    const exports = await inTime(jiti.import(file));
    for (const loaded of requiredSince(required)) requireUtf8(pathToFileURL(loaded).href);
    return exports;
  } finally {
    hooks?.deregister();
    for (const loaded of requiredSince(required)) delete require.cache[loaded];
  }
}

function inTime(loading: Promise<unknown>): Promise<unknown> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    const giveUp = () => reject(new Error(`still loading after ${TIME_LIMIT_SECONDS} seconds`));
    timer = setTimeout(giveUp, TIME_LIMIT_SECONDS * 1000);
  });
  return Promise.race([loading, late]).finally(() => clearTimeout(timer));
}

/** The file's default export. */
export async function importConfig(file: string): Promise<unknown> {
  readTextFile(file);
  const run = precompiled(file);
  const exports = await (run ? inTime(run()) : importWithJiti(file));
  // Reading the property would go through jiti's proxy, which passes off a module with no default as its own default.
  const found = Object.getOwnPropertyDescriptor(exports, "default");
  return found?.get ? found.get() : found?.value;
}
