/** One name for each MCP tool, however a config or a host spells it. */

export type ToolNamer = (name: string) => string;

const PREFIX = "mcp__";
/** pi cuts a name that is too long, or that two tools share, and ends it with a hash of the real one. */
const HASHED = /^(.{1,55})_([0-9a-f]{8})$/;
const KEPT_LENGTH = 55;
/** Each `_` doubles the spellings that are tried. */
const MOST_SEPARATORS = 14;

/** pi puts `_` for each character that is not a letter or a digit, which a config need not do. */
function plain(name: string): string {
  return name.replace(/[^A-Za-z0-9]/g, "_");
}

/** What the server and the tool may really be called, where a `_` in the config may stand for a `-`. */
function* realNames(written: string): Generator<string> {
  const name = written.slice(PREFIX.length);
  for (let at = name.indexOf("__"); at !== -1; at = name.indexOf("__", at + 1)) {
    const [first = "", ...pieces] = `${name.slice(0, at)}\0${name.slice(at + 2)}`.split("_");
    for (let hyphens = 0; hyphens < 2 ** Math.min(pieces.length, MOST_SEPARATORS); hyphens++) {
      yield first + pieces.map((piece, index) => ((hyphens >> index) & 1 ? "-" : "_") + piece).join("");
    }
    yield first + pieces.map((piece) => `-${piece}`).join("");
  }
}

function hasHash(written: string, hash: string): boolean {
  const { createHash } = process.getBuiltinModule("node:crypto");
  for (const name of realNames(written)) {
    if (createHash("sha256").update(name).digest("hex").startsWith(hash)) return true;
  }
  return false;
}

/** `written` is every tool name in the config. The function that it gives is for those, and for the names of calls. */
export function toolNamer(written: readonly unknown[]): ToolNamer {
  const known = [...new Set(written)]
    .filter((name) => typeof name === "string")
    .filter((name) => name.startsWith(PREFIX));
  const unhashed = new Map<string, string>();
  return (name) => {
    if (!name.startsWith(PREFIX)) return name;
    const [, start, hash] = HASHED.exec(name) ?? [];
    if (hash === undefined) return plain(name);
    const isMeant = (full: string): boolean => plain(full).slice(0, KEPT_LENGTH) === start && hasHash(full, hash);
    const found = unhashed.get(name) ?? plain(known.find(isMeant) ?? name);
    unhashed.set(name, found);
    return found;
  };
}
