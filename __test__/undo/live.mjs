// The guard with every pack, in this process, for tests that make many calls.

import { join } from "node:path";
import { addon } from "../../dist/addon.js";
import { policyOf } from "../../dist/config/resolve.js";
import { openGuard } from "../../dist/hosts/shared/guard.js";
import { moveHome } from "../system.mjs";

export class Live {
  #repository;
  #guard;
  #session;
  #calls = 0;

  /** With `isLasting` it watches the project, as in pi. Otherwise each step starts afresh, as in a hook. */
  constructor(repository, { isLasting, sessionId = "test:agent", config = {} }) {
    const { home, state, project } = repository;
    const places = { home, checkpoints: join(repository.store, ".."), approvals: join(state, "approvals.json") };
    this.store = () => new (addon().Store)(places, isLasting);
    const policy = policyIn(home, { packs: "all", disabledRules: ["no-hard-reset"], ...config });
    const open = () => openGuard({ policy, host: { appendEntry() {} }, sessionId, store: this.store, tell() {} });
    const lasting = isLasting && open();
    this.#guard = () => lasting || open();
    this.#repository = repository;
    this.#session = { cwd: project, sessionManager: { getEntries: () => [] } };
  }

  prompt(text) {
    return this.#guard().prompt(text, undefined, this.#session);
  }

  stop() {
    return this.#guard().stop(undefined, this.#session);
  }

  /** Lets a call begin, unless a rule asks. Gives that rule, or else the function that ends the call. */
  async begin(command) {
    const call = { id: `call-${this.#calls++}`, parts: [{ toolName: "bash", input: { command } }] };
    const { block } = await this.#guard().before(call, this.#session, { loop: 0 });
    return block?.rule ?? (() => this.#guard().after(call, {}, this.#session, { loop: 0 }));
  }

  /** Runs a command unless a rule asks. Gives that rule, or "ran". */
  async attempt(command) {
    const end = await this.begin(command);
    if (typeof end === "string") return end;
    this.#repository.sh(command);
    await end();
    return "ran";
  }

  /** Every question is answered with yes. Gives the rules that asked, and the notices. */
  async call(call, act = () => this.#repository.sh(call)) {
    const part = typeof call === "string" ? { toolName: "bash", input: { command: call } } : call;
    const whole = { id: `call-${this.#calls++}`, parts: [part] };
    const asked = [];
    const ask = async ({ rule }) => asked.push(rule) && { kind: "once" };
    const { block } = await this.#guard().before(whole, this.#session, { loop: 0, ask });
    if (block) throw new Error(block.report);
    await act();
    return { asked, told: (await this.#guard().after(whole, {}, this.#session, { loop: 0 })).join("\n") };
  }

  /** One of the timeline's commands. */
  async run(name, request) {
    const answer = JSON.parse(
      await this.store().run(JSON.stringify({ [name]: { cwd: this.#session.cwd, ...request } })),
    );
    if ("Err" in answer) throw new Error(answer.Err);
    if (answer.Ok?.Err) throw new Error(answer.Ok.Err);
    return answer.Ok?.Ok ?? answer.Ok;
  }
}

function policyIn(home, config) {
  const moveBack = moveHome(home);
  try {
    return policyOf(config, { includeDefaults: true }).policy;
  } finally {
    moveBack();
  }
}
