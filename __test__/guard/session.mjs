// A harness with a session of its own, driven as pi drives the guard.

import { createRecordingHost, loadHarness, mockExtensionContext } from "pi-steering-native/testing";

export const bashRule = (name, fields) => ({ name, tool: "bash", field: "command", reason: "No.", ...fields });

export function session(config, cwd = "/work") {
  const host = createRecordingHost();
  const harness = loadHarness({ config, host });
  const context = mockExtensionContext(cwd, host.entries);
  const event = (call) => (typeof call === "string" ? { toolName: "bash", input: { command: call } } : call);
  const own = {
    host,
    loop: 0,
    judge: (call) => harness.judge(event(call), context, own.loop),
    blocks: async (call) => (await harness.evaluate(event(call), context, own.loop)) !== undefined,
    finish: (call, code = 0) =>
      harness.dispatch(
        { ...event(call), content: [], isError: code !== 0, structuredContent: { exit_code: code } },
        context,
        own.loop,
      ),
  };
  return own;
}
