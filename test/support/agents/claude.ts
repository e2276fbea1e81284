import { join } from "node:path";
import { call, KEY, options, type RealAgent } from "./agent";

export const claude: RealAgent = {
  preset: "claude-code",
  command: "claude-agent-acp",
  can: { steer: "step", confirm: true, interrupt: true, pause: false, resume: true },
  signedOut: /is not signed in/,
  reportsCost: true,
  editing: { mode: "acceptEdits" },
  counts: "all",
  setUp: (home, modelUrl, signedIn) => ({
    ANTHROPIC_BASE_URL: modelUrl,
    ...(signedIn && { ANTHROPIC_API_KEY: KEY }),
    CLAUDE_CONFIG_DIR: join(home, ".claude"),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_ENABLE_TODO_TOOLS: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_ERROR_REPORTING: "1",
  }),
  shell: (command) => call("Bash", { command }),
  write: (file_path, line) => call("Write", { file_path, content: `${line}\n` }),
  plan: (step) => call("TaskCreate", { subject: step, description: step }),
  ask: (question, choices) =>
    call("AskUserQuestion", {
      questions: [{ question, header: "Pick", options: options(choices), multiSelect: false }],
    }),
  delegate: (prompt, run_in_background) => [
    call("Agent", { description: "Look around", prompt, subagent_type: "general-purpose", run_in_background }),
  ],
};
