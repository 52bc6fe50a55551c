import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createSteeringExtension } from "pi-steering-native/durable";
import { durablePrompt, headlessPi, sample, samples, scratch } from "./support.mjs";

const configured = (t) => scratch(t, { ".pi/steering.ts": sample("steering.ts") });

test("a pi session's events and its answer for the session still count", async (t) => {
  const { project, cli } = configured(t);
  cli(["trust"]);
  const entries = sample("session.jsonl").trim().split("\n").map(JSON.parse);
  const [resumed, fresh] = [await headlessPi(project, entries), await headlessPi(project)];
  assert.deepEqual([await resumed.call("ship"), await resumed.call("deploy")], ["ran", "ran"]);
  assert.deepEqual([await fresh.call("ship"), await fresh.call("deploy")], ["test-first@user", "confirm-deploy@user"]);
});

test("a pi-durable conversation's events and its answer still count", async (t) => {
  const { home, project } = configured(t);
  cpSync(join(samples, "durable"), join(home, "stored"), { recursive: true });
  const prompt = (storage) =>
    durablePrompt(join(home, storage), createSteeringExtension({ cwd: project }), ["ship", "deploy"]);
  assert.deepEqual(await prompt("stored"), ["ran", "ran"]);
  assert.deepEqual(await prompt("fresh"), ["test-first@user", "confirm-deploy@user"]);
});

test("a saved refusal to trust a project still holds", (t) => {
  const { home, cli, write } = configured(t);
  assert.equal(cli(["check", "ship"]).status, 1);
  write({ "../.pi/agent/steering-trust.json": sample("steering-trust.json").replaceAll("/home/dev", home) });
  assert.equal(cli(["check", "ship"]).status, 0);
});
