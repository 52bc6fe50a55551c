/** Which file one of pi's tools means by a path. */

import { existsSync } from "node:fs";
import { posix, win32 } from "node:path";
import { fileURLToPath } from "node:url";
import { homeDir } from "../config/places.js";

/** A parameter, so that every system's spellings can be tested on any. */
export interface System {
  windows: boolean;
  home(): string;
}

const THIS_SYSTEM: System = { windows: process.platform === "win32", home: homeDir };

const ODD_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;
/** A drive as Git Bash, WSL and Cygwin spell it. */
const MOUNTED_DRIVE = /^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)(?!.*\\)/i;

export function withHome(path: string, { windows, home }: System = THIS_SYSTEM): string {
  return path.replace(windows ? /^~(?=$|[\\/])/ : /^~(?=$|\/)/, home);
}

/** pi reads `~` and `file://`. A relative path stays one. */
export function cleanedPath(path: string, cwd: string, system: System = THIS_SYSTEM): string {
  const { windows } = system;
  if (path.startsWith("file://")) {
    try {
      return fileURLToPath(path, { windows });
    } catch {
      // pi fails the call, and pi-durable takes the text for a relative path.
    }
  }
  if (!windows) return withHome(path, system);
  const native = withHome(path, system).replace(MOUNTED_DRIVE, "$1:/");
  // `\Users` is on the session's drive, and `C:file` in its folder.
  return /^([\\/]|[a-z]:)/i.test(native) ? win32.resolve(cwd, native) : native;
}

/** pi 1.11 takes a path as it is written. pi 1.10 and pi-durable drop a leading `@`, and make Unicode spaces plain. */
export function readingsOf(written: string, cwd: string): string[] {
  const spaced = written.replace(ODD_SPACES, " ");
  return [...new Set([written, spaced, spaced.replace(/^@/, "")].map((path) => cleanedPath(path, cwd)))];
}

/** Where the file is missing, pi's tools try the characters that macOS puts in the names of screenshots. */
export function pathThatIsFound(path: string, cwd: string): string {
  const absolute = (THIS_SYSTEM.windows ? win32 : posix).resolve(cwd, path);
  const curly = (text: string): string => text.replaceAll("'", "\u2019");
  const decomposed = absolute.normalize("NFD");
  const others = [absolute.replace(/ (?=[AP]M\.)/gi, "\u202f"), decomposed, curly(absolute), curly(decomposed)];
  if (others.every((other) => other === absolute) || existsSync(absolute)) return path;
  return others.find((other) => existsSync(other)) ?? path;
}
