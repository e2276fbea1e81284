import { rm } from "node:fs/promises";
import { join } from "node:path";
import { maskSecrets, maskOutputTail } from "@/server/config/mask";
import type { Settings } from "@/server/config/settings";
import type { Driver, AdoptionPort } from "@/server/core/ports";
import { folderOf } from "@/server/core/state";
import type { ConversationDeps } from "./conversation";
import { Launcher } from "./process";

type Parts = {
  settings: Settings;
  adoption: AdoptionPort;
  data: string;
  reaperScript: string;
  isDenied: ConversationDeps["isDenied"];
};

/** Runs an agent that speaks the Agent Client Protocol, as a child process. */
export function acpDriver({ settings, adoption, data, reaperScript, isDenied }: Parts): Driver {
  const masks = {
    whole: (text: string) => maskSecrets(settings.config, text),
    window: (text: string) => maskOutputTail(settings.config, text),
  };
  const launcher = new Launcher(reaperScript, masks.window);
  return async (task) => {
    const [assignment] = task.takeEvents();
    const { agent, workspace } = task.state;
    const command = settings.roster(workspace).entries.find((entry) => entry.agent.name === agent)?.command;
    if (!command || assignment?.type !== "task.created")
      return void (await task.record({
        type: "fail",
        error: `${agent} is no longer an ACP agent in the configuration.`,
      }));
    const { Conversation } = await import("./conversation");
    // gptme keeps one session for each workspace, so without logs of its own a task would take up another's history.
    const isGptme = [command.command, ...command.args].some((word) => word.endsWith("gptme-acp"));
    const logs = join(data, "gptme", task.state.id);
    const env = { ...command.env, ...(isGptme && { GPTME_LOGS_HOME: logs }) };
    const process = launcher.start({ ...command, env }, folderOf(task.state), settings.config.childEnv.PATH);
    await new Conversation(task, assignment, process, { adoption, masks, isDenied, mode: command.mode }).run();
    if (isGptme && !task.state.external?.can.resume) await rm(logs, { recursive: true, force: true });
  };
}
