/** Reads a JSON file as editors save it, and says by line and column where something in it is. */

import { readFileSync } from "node:fs";
import {
  findNodeAtLocation,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  stripComments,
} from "jsonc-parser";
import { messageOf } from "../../config/values.js";
import { encodingOf } from "../../terminal/encoding.js";
import { Refusal } from "./flags.js";

interface JsonFile {
  value: unknown;
  /** `file:line:column` of a path such as `<root>.rules[1].name`, or of the nearest thing around it that exists. */
  locate(path: string): string;
}

interface Dialect {
  comments: boolean;
}

const CAUSES: Record<string, string> = {
  InvalidSymbol: "unexpected text: keys and strings need straight double quotes",
  InvalidCommentToken: "JSON has no comments",
  InvalidEscapeCharacter: "a backslash in a string must be doubled, as in \\\\s",
  InvalidCharacter: "a control character in a string must be escaped",
  UnexpectedEndOfString: "a string is not closed on its line",
  PropertyNameExpected: "a key is expected, so the comma before it may be one too many",
  EndOfFileExpected: "there is more text after the config",
};

/** JSON starts with an ASCII character, so a zero byte gives UTF-16 away even without a byte-order mark. */
function jsonEncodingOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if (first !== 0 && second === 0) return "utf-16le";
  if (first === 0 && second !== 0) return "utf-16be";
  return encodingOf(bytes);
}

function placeOf(file: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `${file}:${lines.length}:${(lines.at(-1) ?? "").length + 1}`;
}

function readText(file: string): string {
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new Refusal(`cannot read ${file}: ${messageOf(error)}`);
  }
  const encoding = jsonEncodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const text = new TextDecoder(encoding).decode(bytes);
    const place = placeOf(file, text, text.indexOf("\ufffd"));
    throw new Refusal(`${place}: not valid ${encoding.toUpperCase()} text. Save the file as UTF-8.`);
  }
}

/** A key that its object already has. `JSON.parse` would keep the last value and lose the other. */
function repeatedKey(root: Node): Node | undefined {
  const pending = [root];
  for (const node of pending) {
    const seen = new Set<unknown>();
    for (const child of node.children ?? []) {
      const key = child.type === "property" ? child.children?.[0] : undefined;
      if (key && seen.has(key.value)) return key;
      seen.add(key?.value);
      pending.push(child);
    }
  }
  return undefined;
}

function causeOf({ error }: ParseError): string {
  const code = printParseErrorCode(error);
  return CAUSES[code] ?? code.replace(/\B[A-Z]/g, " $&").toLowerCase();
}

function treeOf(file: string, text: string, errors: ParseError[], { comments }: Dialect): Node | undefined {
  try {
    return parseTree(text, errors, { disallowComments: !comments });
  } catch (error) {
    throw error instanceof RangeError ? new Refusal(`${file}: the JSON is nested too deeply to read`) : error;
  }
}

export function readJsonFile(file: string): JsonFile {
  return parseJson(file, readText(file), { comments: false });
}

export function parseJson(file: string, text: string, dialect: Dialect): JsonFile {
  const errors: ParseError[] = [];
  const root = treeOf(file, text, errors, dialect);
  const [error] = errors;
  if (error || !root) {
    const cause = error && text.trim() !== "" ? causeOf(error) : "the file is empty";
    throw new Refusal(`${placeOf(file, text, error?.offset ?? 0)}: not valid JSON: ${cause}`);
  }
  const repeated = repeatedKey(root);
  if (repeated) {
    const key = JSON.stringify(repeated.value);
    throw new Refusal(`${placeOf(file, text, repeated.offset)}: the key ${key} is given twice. Keep one.`);
  }
  return {
    value: JSON.parse(stripComments(text, " ")),
    locate(path) {
      const steps = [...path.matchAll(/\.([^.[]+)|\[(\d+)\]/g)].map(([, key, index]) => key ?? Number(index));
      for (; steps.length > 0; steps.pop()) {
        const node = findNodeAtLocation(root, steps);
        if (node) return placeOf(file, text, node.offset);
      }
      return placeOf(file, text, root.offset);
    },
  };
}
