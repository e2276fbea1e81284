import { join } from "node:path";
import type { Reply, Request } from "../model";
import { call, KEY, options, writeSettings, type RealAgent } from "./agent";

const settings = (modelUrl: string, signedIn: boolean) => `
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
tools.update_plan.enabled = true

[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
${signedIn ? 'env_key = "SCRIPTED_KEY"' : "requires_openai_auth = true"}
`;

/** A cancelled subagent does not end the wait, so it is the shortest that Codex allows. */
function wait({ results }: Request): Reply {
  const { agent_id } = JSON.parse(results.at(-1) ?? "") as { agent_id: string };
  return call("multi_agent_v1.wait_agent", { targets: [agent_id], timeout_ms: 10_000 });
}

export const codex: RealAgent = {
  preset: "codex",
  command: "codex-acp",
  can: { steer: "step", confirm: true, interrupt: false, pause: false, resume: true },
  signedOut: /is not signed in/,
  counts: "all",
  setUp(home, modelUrl, signedIn) {
    writeSettings(home, ".codex/config.toml", settings(modelUrl, signedIn));
    return { CODEX_HOME: join(home, ".codex"), SCRIPTED_KEY: KEY };
  },
  // Codex asks only about a command that is to run outside its sandbox.
  shell: (cmd) =>
    call("exec_command", {
      cmd,
      login: false,
      yield_time_ms: 30_000,
      sandbox_permissions: "require_escalated",
      justification: "It needs the network.",
    }),
  write: (path, line) =>
    call("exec_command", {
      cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch\nEND`,
    }),
  plan: (step) => call("update_plan", { plan: [{ step, status: "in_progress" }] }),
  ask: (question, choices) =>
    call("message_user.request_user_input", {
      questions: [{ id: "pick", header: "Pick", question, options: options(choices) }],
    }),
  delegate: (message, background) => [call("multi_agent_v1.spawn_agent", { message }), ...(background ? [] : [wait])],
};
