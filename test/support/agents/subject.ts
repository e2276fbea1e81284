import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import type { Task } from "@/server/core/shapes";
import type { GatedCall, Subject } from "../contract";
import { Gate, until } from "../gate";
import { listen } from "../http";
import { descendantsOf, untilQuiet } from "../process";
import { sharedRig } from "../use-rig";
import { writeSettings, type RealAgent } from "./agent";
import { installed } from "./installed";

/**
 * A real agent, started by Tiller's own preset for it. The command on the server's PATH is a script that gives the
 * pinned copy a scratch home and the scripted model.
 */
export function realSubject(agent: RealAgent): Subject & { setUp(signedIn: boolean): Promise<void> } {
  const home = mkdtempSync(join(tmpdir(), "tiller-agent-"));
  const bin = join(home, "bin");
  const gates: { gate: Gate; output: string }[] = [];
  let gateUrl = "";

  async function setUp(signedIn: boolean): Promise<void> {
    const env = { HOME: home, ...agent.setUp(home, await rig.model.externalAgentUrl(agent.isSideRequest), signedIn) };
    const variables = Object.entries(env).map(([name, value]) => `${name}='${value}'`);
    writeSettings(
      bin,
      agent.command,
      `#!/bin/sh\nexec env ${variables.join(" ")} '${installed(agent.command)}' "$@"\n`,
    );
    chmodSync(join(bin, agent.command), 0o755);
  }

  beforeAll(async () => {
    await setUp(true);
    const server = await listen(async (request, response) => {
      const known = gates[Number(request.url?.slice(1))];
      await known?.gate.pass();
      response.end(known?.output);
    });
    gateUrl = server.url;
    return () => server.close();
  });
  afterAll(() => rmSync(home, { recursive: true, force: true }));
  const rig = sharedRig({
    env: { PATH: [bin, process.env.PATH].join(delimiter) },
    agents: [
      { name: "trusted", acp: { command: agent.command, args: agent.editing?.args, mode: agent.editing?.mode } },
    ],
  });
  // An agent that a failed test left running would fail the tests that count processes.
  afterEach(async () => {
    for (const { id } of await rig.list<Task>("/tasks")) await rig.okOrConflict("POST", `/tasks/${id}/cancel`, {});
  });

  function gated(output: string): GatedCall {
    const gate = new Gate();
    return Object.assign(gate, { reply: agent.shell(`curl -s ${gateUrl}/${gates.push({ gate, output }) - 1}`) });
  }

  return {
    ...agent,
    rig,
    setUp,
    gated,
    guarded: agent.neverAsks ? undefined : gated,
    alwaysAsks: !agent.neverAsks,
    start: (script) => rig.start(script, { agent: agent.preset }),
    async received(task) {
      if (agent.can.steer !== "step") return;
      await until("the hand-over", async () => (await task.receipts()).some((receipt) => receipt !== "queued"));
      // No agent says when it has queued a message. It has, once neither it nor the server has anything left to do.
      await untilQuiet(rig.server.child?.pid ?? 0);
    },
    processes() {
      const all = descendantsOf(rig.server.child?.pid ?? 0).filter(
        ({ command }) => !/acp-reaper|git-runner/.test(command),
      );
      expect(all.map(({ command }) => command)).toContainEqual(expect.stringMatching(/^curl /));
      return all.map(({ pid }) => pid);
    },
  };
}
