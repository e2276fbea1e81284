import { rm } from "node:fs/promises";
import { join } from "node:path";
import { maskSecrets, maskOutputTail } from "@/server/config/mask";
import { fits, parseRule } from "@/server/core/permissions";
import type { RunTask } from "@/server/core/ports";
import { folderOf } from "@/server/core/state";
import { defineDriver, type DriverDeps } from "@/server/drivers/definition";
import { AgentLauncher } from "./process";

/** The tools whose deny rules also cover an ACP agent's calls. */
const COVERED_TOOLS = ["shell", "write_file", "edit_file"];

/** An agent that speaks the Agent Client Protocol, which Tiller runs as a child process. */
export const acpDriver = defineDriver({
  name: "acp",
  runsOn: "worker",
  survivesRestart: false,
  tiedToHost: true,
  answersSubagents: false,
  runBy: "A process that Tiller started, over ACP",
  runsAgent: (agent) => agent.acp === true,
  // An agent says what it can do only once it runs. Any of them takes a message as its next prompt.
  abilities: { steer: "turn", confirm: true, interrupt: false, pause: false, resume: true, attachments: true },
  create: (deps) => ({ run: runAgents(deps) }),
});

/** A subagent that an ACP agent has started itself. Its parent's conversation adopts it and records its work. */
export const acpSubagentDriver = defineDriver({
  name: "acp-subagent",
  runsOn: "elsewhere",
  survivesRestart: false,
  tiedToHost: true,
  answersSubagents: false,
  watchedWithParent: true,
  runBy: "Its parent’s process",
  whyNoMessages: "Only the agent that started this one can message it. Steer that one instead.",
  create: () => ({}),
});

function runAgents(driverDeps: DriverDeps): RunTask {
  const { settings, tools, attachments, dataFolder, buildFolder, adoptionFor, watchFiles } = driverDeps;
  const adoption = adoptionFor(acpSubagentDriver);
  const isDenied = (tool: string, subject: string) => tools.isDenied(tool, subject);
  const hasDenyRules = () =>
    settings.current().permissions.deny.some((rule) => COVERED_TOOLS.some((tool) => fits(parseRule(rule).tool, tool)));
  const masks = {
    whole: (text: string) => maskSecrets(settings.config, text),
    tail: (text: string) => maskOutputTail(settings.config, text),
  };
  const launcher = new AgentLauncher(join(buildFolder, "acp-reaper.js"), masks.tail);
  return async (task) => {
    const [assignment] = task.takeEvents();
    const { agent, workspace } = task.state;
    const command = settings.roster(workspace).entries.find((entry) => entry.agent.name === agent)?.command;
    if (!command || assignment?.type !== "task.created")
      return void (await task.record({
        type: "fail",
        error: `${agent} is no longer an ACP agent in the configuration.`,
      }));
    const { AgentRun } = await import("./agent-run");
    // gptme keeps one session for each workspace, so without a logs folder of its own a task would resume another
    // task's history.
    const isGptme = [command.command, ...command.args].some((word) => word.endsWith("gptme-acp"));
    const logs = join(dataFolder, "gptme", task.state.id);
    const env = { ...command.env, ...(isGptme && { GPTME_LOGS_HOME: logs }) };
    const process = launcher.start({ ...command, env }, folderOf(task.state), settings.config.childEnv.PATH);
    const deps = { adoption, attachments, masks, watchFiles, isDenied, hasDenyRules, mode: command.mode };
    await new AgentRun(task, assignment, process, deps).run();
    if (isGptme && !task.state.external?.can.resume) await rm(logs, { recursive: true, force: true });
  };
}
