/**
 * Adds and removes one item in a JSON text, and leaves every other byte. jsonc-parser's own `modify` reformats the
 * neighbouring lines, and drops the comments before an item that it removes.
 */

import { createScanner, findNodeAtLocation, type JSONPath, type Node, parseTree } from "jsonc-parser";

export function nodeAt(text: string, path: JSONPath): Node | undefined {
  const root = parseTree(text);
  return root && findNodeAtLocation(root, path);
}

const endOf = (node: Node): number => node.offset + node.length;

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
}

/** Adds an item at the end of the array at `path`, or with a `key` of the object there. */
export function withItem(text: string, path: JSONPath, value: unknown, key?: string): string {
  const parent = nodeAt(text, path) as Node;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = indentAt(text, parent.offset);
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const item = `\n${label}${JSON.stringify(value, null, step)}`.replaceAll("\n", newline + outer + step);
  // The item goes after any comments at the end, and the comma before them.
  const last = parent.children?.at(-1);
  const at = text.slice(0, endOf(parent) - 1).trimEnd().length;
  const before = last ? `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}` : text.slice(0, at);
  const rest = text.slice(at);
  const needsLineBreak = !last && !/^\s*\n/.test(rest);
  return before + item + (needsLineBreak ? newline + outer : "") + rest;
}

/** The offset of the comma that follows a node, past any comments. */
function commaAfter(text: string, node: Node): number {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return scanner.getTokenOffset();
}

export function withoutItem(text: string, path: JSONPath): string {
  const value = nodeAt(text, path) as Node;
  const item = value.parent?.type === "property" ? value.parent : value;
  const siblings = item.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(item) - 1];
  const cut = (from: string, start: number, end: number): string => from.slice(0, start) + from.slice(end);
  const head = text.slice(0, item.offset).trimEnd();
  // A line comment before the item keeps its line break, or it would swallow what follows.
  const isExposed =
    /\/\/[^\n"]*$/.test(head.slice(head.lastIndexOf("\n") + 1)) && !/^,?\s*\n/.test(text.slice(endOf(item)));
  const start = isExposed ? item.offset : head.length;
  if (previous) {
    const comma = commaAfter(text, previous);
    return cut(cut(text, start, endOf(item)), comma, comma + 1);
  }
  if (siblings.length > 1) {
    const comma = commaAfter(text, item);
    return cut(cut(text, comma, comma + 1), start, endOf(item));
  }
  const rest = text.slice(endOf(item));
  const isLeftEmpty = head.length === (item.parent?.offset ?? 0) + 1 && /^\s*[\]}]/.test(rest);
  return isLeftEmpty ? head + rest.trimStart() : cut(text, start, endOf(item));
}
