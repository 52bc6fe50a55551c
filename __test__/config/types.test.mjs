import { readFileSync } from "node:fs";
import { test } from "node:test";
import { assertTypeChecks, install, scratchHome } from "./support.mjs";

for (const exactOptionalPropertyTypes of [false, true]) {
  test(`tsc accepts good configs and rejects slips (exactOptionalPropertyTypes: ${exactOptionalPropertyTypes})`, (t) => {
    const scratch = scratchHome(t, { "config.ts": readFileSync(new URL("authoring-types.ts", import.meta.url)) });
    install(scratch.home);
    assertTypeChecks(scratch, ["config.ts"], { exactOptionalPropertyTypes });
  });
}
