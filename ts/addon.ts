/** Finds and loads the native addon: a binary built beside the package, or else the prebuilt one for this platform. */

import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type * as Addon from "../index.js";

const NAME = "pi-steering-native";
const require = createRequire(import.meta.url);

/** Detecting the C library costs more than trying both: the wrong binary is absent, or fails to link. */
const ABI_SUFFIXES: Partial<Record<NodeJS.Platform, string[]>> = { linux: ["-gnu", "-musl"], win32: ["-msvc"] };

let loaded: typeof Addon | undefined;

/** The native addon, loaded on first use so that a failure can be reported by whoever needs it. */
export function addon(): typeof Addon {
  loaded ??= load();
  return loaded;
}

function load(): typeof Addon {
  const root = fileURLToPath(new URL("..", import.meta.url));
  const { version } = require("../package.json") as { version: string };
  const platform = `${process.platform}-${process.arch}`;
  const targets = (ABI_SUFFIXES[process.platform] ?? [""]).map((abi) => platform + abi);
  const candidates = [
    ...targets.map((target) => `${root}${NAME}.${target}.node`),
    ...targets.map((target) => `${NAME}-${target}`),
  ];
  const tried: string[] = [];
  for (const candidate of candidates) {
    try {
      return loadBinary(require.resolve(candidate), version);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      tried.push(`  - ${candidate}: ${code === "MODULE_NOT_FOUND" ? "not found" : message}`);
    }
  }
  throw new Error(
    [
      `${NAME} ${version} cannot load its native addon for ${platform}. It tried:`,
      ...tried,
      `If ${root} is a checkout, run \`npm run build\` there (it needs Rust, from https://rustup.rs).`,
      "Otherwise reinstall the package, with optional dependencies allowed. Then restart the program that uses it.",
    ].join("\n"),
  );
}

function loadBinary(file: string, version: string): typeof Addon {
  if (isTruncatedElf(file)) throw new Error("the file is cut short");
  const binary = require(file) as typeof Addon;
  const built = binary.version();
  if (built !== version) throw new Error(`it was built as version ${built}`);
  return binary;
}

/** Linux maps a half-written library and then kills the process with SIGBUS. The section table ends a whole file. */
function isTruncatedElf(file: string): boolean {
  const descriptor = openSync(file, "r");
  try {
    const header = Buffer.alloc(64);
    readSync(descriptor, header);
    if (header.toString("latin1", 0, 6) !== "\x7fELF\x02\x01") return false;
    const end = Number(header.readBigUInt64LE(0x28)) + header.readUInt16LE(0x3a) * header.readUInt16LE(0x3c);
    return fstatSync(descriptor).size < end;
  } finally {
    closeSync(descriptor);
  }
}
