/** Generated from crates/policy/packs. After a build, run `node scripts/document-packs.mjs`. */

export type PackName = never;

export type PackRuleName = never;
