/**
 * Runs a config from the compile cache, without loading jiti, which takes longer than all the rest of a hook. It serves
 * the usual config: TypeScript files that import each other, this package and Node's modules. Every file is read, and
 * every import resolved, anew each time, so only the compiling is saved and nothing can be stale.
 */

import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { compileFunction } from "node:vm";
import { AUTHORING_NAMES, authoringModule } from "./authoring-modules.js";
import { cachedCode, sourceOf } from "./compile-cache.js";
import { readTextFile } from "./files.js";

interface Unit {
  code: string;
  /** The file of each relative import. */
  imports: Map<string, string>;
  module?: { exports: object };
}

const STATIC_IMPORT = /await jitiImport\(["']([^"'\\]+)["']\)/g;
/** What is left of any other way to reach a module. */
const NEEDS_JITI = /\bjiti[A-Z]|\brequire\b ?[(.]|\bmodule\.|\bimport\(/;
/** jiti would take a file with one of these endings before the TypeScript one. */
const PREFERRED_ENDINGS = ["", ".js", ".mjs", ".cjs"];

/** The TypeScript file that a relative import names, if there can be no doubt. */
function fileOf(specifier: string, importer: string): string | undefined {
  if (!/^\.\.?\//.test(specifier)) return undefined;
  const path = resolve(dirname(importer), specifier);
  if (path.endsWith(".ts")) return realpathSync(path);
  if (PREFERRED_ENDINGS.some((ending) => existsSync(path + ending))) return undefined;
  return realpathSync(`${path.replace(/\.js$/, "")}.ts`);
}

function gather(file: string, units: Map<string, Unit>): boolean {
  if (units.has(file)) return true;
  const code = cachedCode(sourceOf(file, readTextFile(file), { ts: true, async: true }));
  if (code === undefined || code.startsWith("#!") || NEEDS_JITI.test(code.replace(STATIC_IMPORT, ""))) return false;
  const imports = new Map<string, string>();
  units.set(file, { code, imports });
  for (const [, specifier = ""] of code.matchAll(STATIC_IMPORT)) {
    if (AUTHORING_NAMES.includes(specifier) || specifier.startsWith("node:")) continue;
    const imported = fileOf(specifier, file);
    if (imported === undefined || !gather(imported, units)) return false;
    imports.set(specifier, imported);
  }
  return true;
}

/** As under jiti, a module with no default export is its own, and a name that it lacks is looked for in its default. */
function lenient(exports: object): object {
  return new Proxy(exports, {
    get(target, key) {
      const fallback: unknown = Reflect.get(target, "default");
      if (key === "__esModule") return true;
      if (key === "default") return fallback ?? target;
      if (key in target || Object(fallback) !== fallback || fallback instanceof Promise)
        return Reflect.get(target, key);
      const member: unknown = Reflect.get(fallback as object, key);
      return typeof member === "function" ? member.bind(fallback) : member;
    },
  });
}

async function run(file: string, units: Map<string, Unit>): Promise<object> {
  const unit = units.get(file) as Unit;
  if (unit.module) return unit.module.exports;
  unit.module = { exports: {} };
  const load = (specifier: string): Promise<object> | object => {
    const imported = unit.imports.get(specifier);
    if (imported !== undefined) return run(imported, units);
    return specifier.startsWith("node:")
      ? (process.getBuiltinModule(specifier) ?? import(specifier))
      : authoringModule(specifier);
  };
  const parameters = ["exports", "__filename", "__dirname", "jitiImport"];
  const body = compileFunction(`return (async () => { ${unit.code}\n})()`, parameters, { filename: file });
  await body(unit.module.exports, file, dirname(file), async (specifier: string) => lenient(await load(specifier)));
  return unit.module.exports;
}

/** A function that runs the config and gives its exports, or nothing when the config needs jiti. */
export function precompiled(file: string): (() => Promise<object>) | undefined {
  try {
    const entry = realpathSync(file);
    const units = new Map<string, Unit>();
    return gather(entry, units) ? () => run(entry, units) : undefined;
  } catch {
    // jiti will meet the same fault, and word it.
    return undefined;
  }
}
