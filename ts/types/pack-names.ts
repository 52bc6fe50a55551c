/** Generated from crates/policy/packs. After a build, run `node scripts/document-packs.mjs`. */

export type PackName =
  | "work";

export type PackRuleName =
  | "keep-home-folder"
  | "keep-unsaved-work"
  | "check-variables-in-removals";
