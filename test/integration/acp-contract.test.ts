import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { acpAgents, form } from "@/test/support/acp";
import { contract, type Subject } from "@/test/support/contract";
import { until } from "@/test/support/gate";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({ moreAgents: acpAgents({ plain: [], steering: ["steers", "loads"] }) });

function subject(agent: string, can: Pick<Subject["can"], "steer" | "confirm" | "resume">): Subject {
  const gated = (output: string, tool?: "deploy") => {
    const gate = rig.lab.gate(output, tool);
    return Object.assign(gate, { reply: { calls: [gate.call] } });
  };
  return {
    rig,
    can: { ...can, interrupt: false, pause: false },
    start: (script) => rig.start(script, { agent }),
    gated,
    guarded: (output) => gated(output, "deploy"),
    ask: (question, choices) => ({ calls: [form(question, { pick: { enum: choices }, pick_custom: {} })] }),
    async received(task) {
      const taken = async () => (await task.messages()).every(({ status }) => status === "unconfirmed");
      if (can.steer === "step") await until("the agent to take its messages", taken);
    },
    processes: () => JSON.parse(readFileSync(join(rig.folder, "pids"), "utf8")) as number[],
  };
}

describe("an unknown ACP agent", () => contract(subject("plain", { steer: "turn", confirm: true, resume: false })));

describe("an unknown ACP agent that advertises steering", () =>
  contract(subject("steering", { steer: "step", confirm: false, resume: true })));
