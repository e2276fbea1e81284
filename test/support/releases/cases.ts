// The tasks of a release's fixture. To cover another state, add a case: the next release's fixture will have it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BareAgent, reading, replying } from "@/test/support/attached";
import { write } from "@/test/support/files";
import { Gate, until } from "@/test/support/gate";
import type { Script } from "@/test/support/model";
import { ScriptedTask, ask, type Rig } from "@/test/support/rig";
import type { Person } from "@/test/support/team";

export type Stage = {
  rig: Rig;
  /** The case's root task, whose id and script key are the case's name. */
  task: ScriptedTask;
  operator: Person;
  start: (script: Script, fields?: object, by?: Person) => Promise<void>;
};

export type Case = {
  /** Brings the task to its state, on the released server, which is killed once every case is arranged. */
  arrange(stage: Stage): Promise<unknown>;
  /**
   * Does what the task needs in order to end, on a server that has opened the fixture. The model there says "Done."
   * unless this gives it a script. A live task with no `carryOn` must end by itself.
   */
  carryOn?(task: ScriptedTask, rig: Rig): Promise<unknown>;
};

/** While this file exists, the released server's git commands never return. Each one adds a line to it. */
export const STALL_GIT = "bin/stall-git";

const ISOLATED = { isolation: "worktree" };

function finishedCall(rig: Rig, output: string) {
  const tool = rig.lab.gate(output);
  tool.open();
  return tool.call;
}

function childOf({ rig, task }: Stage, name: string, script: Script): ScriptedTask {
  const key = `${task.key}-${name}`;
  rig.model.script(key, script);
  return new ScriptedTask(rig, key);
}

/** In the order in which they are arranged. */
export const CASES: Record<string, Case> = {
  completed: {
    async arrange({ rig, task, start, operator }) {
      await start([
        {
          text: "About the wombat \0 \ud83d.",
          calls: [finishedCall(rig, ".".repeat(60_000)), ask("Which?", ["This"])],
        },
        { text: "The report." },
      ]);
      await task.question();
      const edited = await task.send("Before its edit.");
      const withdrawn = await task.send("Withdrawn.");
      await rig.ok("PATCH", await task.path(`/messages/${edited.id}`), { text: "After its edit \0.", when: "now" });
      await rig.ok("DELETE", await task.path(`/messages/${withdrawn.id}`));
      await operator.ok("POST", await task.path("/messages"), { text: "From the operator." });
      await task.answer({ text: "This" });
      await task.reach("completed");
    },
  },
  continued: {
    async arrange({ task, start }) {
      await start([{ text: "The first result." }]);
      await task.reach("completed");
    },
    carryOn: (task) => task.control("continue", { id: "more", text: "One more thing." }),
  },
  failed: {
    async arrange({ task, start }) {
      await start([{ refuse: { status: 400 } }]);
      await task.reach("failed");
    },
  },
  cancelled: {
    async arrange({ task, start }) {
      await start([{ calls: [ask("Go?")] }]);
      await task.question();
      await task.send("Never read.");
      await task.control("cancel", { reason: "Not needed." });
      await task.reach("cancelled");
      await task.control("archive");
    },
  },
  "in-request": {
    async arrange({ task, start }) {
      const gate = new Gate();
      await start([{ calls: [ask("Go?")] }, { gate }]);
      await task.question();
      await task.send("In the request that was cut off.");
      await task.answer({ text: "Go." });
      await gate.reached;
      await task.send("Queued behind that request.");
    },
  },
  "in-call": {
    async arrange({ rig, start }) {
      const tool = rig.lab.gate();
      await start([{ calls: [tool.call] }]);
      await tool.reached;
    },
  },
  asking: {
    async arrange({ task, start }) {
      await start([{ calls: [ask("Go?")] }]);
      await task.waitsWith(/Asks you/);
      await task.send("Queued behind the question.");
      await task.send("For after the turn.", "after_turn");
    },
    carryOn: (task) => task.answer({ text: "Go." }),
  },
  approving: {
    async arrange({ rig, task, start }) {
      await start([{ calls: [rig.lab.deploy().call] }]);
      await task.question();
    },
    carryOn: (task) => task.answer({ decision: "allow" }),
  },
  paused: {
    async arrange({ rig, task, start }) {
      const tool = rig.lab.gate();
      await start([{ calls: [tool.call] }]);
      await tool.reached;
      await task.control("pause");
      tool.open();
      await task.waitsWith(/Paused by/);
    },
    carryOn: (task) => task.control("resume"),
  },
  private: {
    async arrange({ task, start, operator }) {
      await start([{ calls: [ask("Go?")] }], { private: true }, operator);
      await task.waitsWith(/Asks you/);
    },
    carryOn: (task) => task.answer({ text: "Go." }),
  },
  parent: {
    // One child has ended, and the parent has not been told yet. It waits for the other.
    async arrange(stage) {
      const gate = new Gate();
      const early = childOf(stage, "early", [{ text: "The early result.", gate }]);
      const late = childOf(stage, "late", [{ calls: [ask("Go?")] }]);
      await stage.start([{ calls: [early.spawn("async"), late.spawn("sync")] }], { agent: "delegator" });
      await late.waitsWith(/Asks you/);
      gate.open();
      await early.reach("completed");
    },
    carryOn: (task, rig) => new ScriptedTask(rig, `${task.key}-late`).answer({ text: "Go." }),
  },
  "at-limit": {
    // Its child has spent the whole budget, and is held.
    async arrange(stage) {
      const child = childOf(stage, "held", [{ calls: [finishedCall(stage.rig, "Costly.")], tokens: 2000 }]);
      await stage.start([{ calls: [child.spawn("sync")] }], { agent: "delegator", limits: { maxTokens: 1000 } });
      await child.waitsWith(/Held by a limit/);
      await stage.task.question();
    },
    carryOn: (task) => task.answer({ limits: { maxTokens: 100_000 } }),
  },
  "backing-off": {
    async arrange({ task, start }) {
      await start([{ refuse: { status: 500 } }]);
      await task.waitsWith(/Will retry/);
    },
  },
  compacted: {
    async arrange({ rig, task, start }) {
      const gate = new Gate();
      await start(
        [
          { reasoning: "Look.", calls: [finishedCall(rig, "A listing.")], gate },
          { reasoning: "Look more.", calls: [finishedCall(rig, "Another listing.")], tokens: 8500 },
          { text: "It has listed twice." },
          { reasoning: "Signed after the summary.", calls: [ask("Finish?")] },
        ],
        { model: "anthropic:claude-sonnet-4-5" },
      );
      await gate.reached;
      await task.send("Kept word for word.");
      gate.open();
      await task.waitsWith(/Asks you/);
    },
    carryOn: (task) => task.answer({ text: "Yes." }),
  },
  attached: {
    async arrange({ rig, task }) {
      const agent = await new BareAgent(rig, task).register();
      await agent.report([{ type: "step" }, replying("So far.")]);
      await task.send("For the attached agent.");
    },
    async carryOn(task, rig) {
      // The same process, which has sent one batch, goes on.
      const agent = new BareAgent(rig, task, "first", 1);
      const mail = await agent.report([], "step");
      await agent.report([reading(mail), replying(`It read: ${mail.messages[0]?.content}`)], "finish");
    },
  },
  acp: {
    async arrange({ task, start }) {
      const gate = new Gate();
      await start([{ text: "The first turn.", gate }], { agent: "acp", limits: { maxSteps: 1 } });
      await gate.reached;
      await task.send("For the second turn.");
      gate.open();
      await task.question();
    },
    carryOn: (task) => task.answer({ limits: { maxSteps: 9 } }),
  },
  worktree: {
    // The rule that it saves allows the later writes, those after the upgrade too.
    async arrange({ task, start }) {
      await start([{ calls: [write("before.txt", "Uncommitted.\n")] }, { calls: [ask("More?")] }], ISOLATED);
      await task.answer({ decision: "allow", rule: "write_file" });
      await task.waitsWith(/Asks you/);
    },
    carryOn(task, rig) {
      rig.model.script(task.key, [{}, {}, { calls: [write("after.txt", "Written after the upgrade.\n")] }]);
      return task.answer({ text: "Yes." });
    },
  },
  cancelling: {
    // It is cancelled by the last case, once git has stalled.
    async arrange({ task, start }) {
      await start([{ calls: [write("before.txt", "Uncommitted.\n")] }, { calls: [ask("More?")] }], ISOLATED);
      await task.waitsWith(/Asks you/);
    },
  },
  failing: {
    // With git stalled, neither this task nor the last can close its worktree, and so neither can end.
    async arrange({ rig, task, start }) {
      const tool = rig.lab.gate();
      await start(
        [{ calls: [write("before.txt", "Uncommitted.\n"), tool.call] }, { refuse: { status: 400 } }],
        ISOLATED,
      );
      await tool.reached;
      await until("the write", () => existsSync(join(rig.folder, ".tiller/worktrees", task.key, "before.txt")));
      rig.write(STALL_GIT, "");
      tool.open();
      await until("git to stall", () => readFileSync(join(rig.folder, STALL_GIT), "utf8"));
      await new ScriptedTask(rig, "cancelling").control("cancel", { reason: "Stop there." });
    },
  },
};
