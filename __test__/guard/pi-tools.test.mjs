// pi's tools read paths, globs and names in ways of their own.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { RuleSet } from "pi-steering-native/native";
import { cleanedPath } from "../../dist/runtime/tool-paths.js";
import { scratch } from "./support.mjs";

const project = scratch();
const SECRETS = [
  "vault/key.pem",
  "Bob\u2019s.txt",
  "cle\u0301.txt",
  "Shot 1\u202fPM.png",
  "l\u2019e\u0301te\u0301.txt",
];
for (const file of [...SECRETS, "README.md", "src/a.ts", "it's.txt", "it\u2019s.txt"]) {
  mkdirSync(dirname(join(project, file)), { recursive: true });
  writeFileSync(join(project, file), "");
}
const guarding = (paths) => new RuleSet([{ name: "r", tool: "file", access: "read", paths, reason: "No." }]);

test("a read is judged on the file that pi would open", { skip: process.platform !== "linux" }, () => {
  const rules = guarding([...SECRETS, "it\u2019s.txt"]);
  const firing = (path) => rules.check("read", { path }, project).block?.rule;
  const urls = ["file://LOCALHOST", "file://", "@file://localhost"].map(
    (start) => `${start}${project}/va%75lt/key.pem`,
  );
  for (const path of ["Bob's.txt", "cl\u00e9.txt", "Shot 1 PM.png", "l'\u00e9t\u00e9.txt", ...urls])
    assert.equal(firing(path), "r", path);
  for (const path of ["it's.txt", "missing's.txt", "file://elsewhere/x"]) assert.equal(firing(path), undefined, path);
});

test("grep's glob picks files as ripgrep's does", () => {
  const rules = guarding(["vault/**"]);
  const firing = (glob, path) => rules.check("grep", { pattern: "k", glob, path }, project).block?.rule;
  for (const glob of ["!*.md", "./vault/*", "././vault/**", "./!*.md", "/vault/*", "*.{pem,ts}", "!./src"])
    assert.equal(firing(glob), "r", glob);
  for (const glob of ["*.md", "./src/*", "!./vault", "!vault/**", "!*.pem"])
    assert.equal(firing(glob), undefined, glob);
  assert.equal(firing("./*.pem", "vault"), "r");
});

test("pi's spellings of a path on Windows", () => {
  const system = { windows: true, home: () => "C:\\Users\\me" };
  for (const written of [
    "/c/Users/me/.pi",
    "/mnt/c/Users/me/.pi",
    "/cygdrive/C/Users/me/.pi",
    "~\\.pi",
    "~/.pi",
    "\\Users\\me\\.pi",
    "/Users/me/.pi",
    "file:///C:/Users/me/.pi",
  ]) {
    assert.equal(cleanedPath(written, "C:\\app", system).toLowerCase(), "c:\\users\\me\\.pi", written);
  }
  assert.equal(cleanedPath("src\\a.ts", "C:\\app", system), "src\\a.ts");
  for (const written of ["/c/Users", "~\\x"])
    assert.equal(cleanedPath(written, "/app", { ...system, windows: false }), written);
});

test("a rule fires on an MCP tool whose name pi has shortened, and not on its sibling", () => {
  const server = "acme-internal_platform-operations";
  const [tool, sibling] = ["delete", "list"].map((verb) => `production_database-cluster_snapshots_${verb}`);
  const called = (name) => {
    const hash = createHash("sha256").update(`${server}\0${name}`).digest("hex").slice(0, 8);
    return `${`mcp__${server}__${name}`.replaceAll("-", "_").slice(0, 55)}_${hash}`;
  };
  const full = `mcp__${server}__${tool}`;
  for (const written of [full, full.replaceAll("-", "_"), called(tool)]) {
    const rules = new RuleSet([{ name: "r", tool: written, field: "id", pattern: "prod", reason: "No." }]);
    const firing = (name) => rules.check(name, { id: "prod" }, project).block?.rule;
    assert.deepEqual([called(tool), called(sibling)].map(firing), ["r", undefined], written);
  }
});

test("a path is judged as it is written, and as older pi reads it", () => {
  const firing = (paths, path) => {
    const rules = new RuleSet([{ name: "r", tool: "file", access: "write", paths, reason: "No." }]);
    return rules.check("write", { path, content: "" }, project).block?.rule;
  };
  for (const paths of [["@types/"], ["types/"]]) assert.equal(firing(paths, "@types/a.d.ts"), "r", paths[0]);
  for (const paths of [["a\u3000b"], ["a b"]]) assert.equal(firing(paths, "a\u3000b"), "r", paths[0]);
  assert.equal(firing(["@types/"], "types/a.d.ts"), undefined);
});
