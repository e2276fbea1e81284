import { contract } from "@/test/support/contract";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

function gated(output: string, tool?: "deploy") {
  const gate = rig.lab.gate(output, tool);
  return Object.assign(gate, { reply: { calls: [gate.call] } });
}

contract({
  rig,
  can: { steer: "step", confirm: true, interrupt: true, pause: true, resume: true },
  start: (script) => rig.start(script),
  gated,
  guarded: (output) => gated(output, "deploy"),
  ask: (question, choices) => ({ calls: [ask(question, choices)] }),
});
