import { call, KEY, writeSettings, type RealAgent } from "./agent";

export const gemini: RealAgent = {
  preset: "gemini",
  command: "gemini",
  can: { steer: "approval", confirm: true, interrupt: false, pause: false, resume: true },
  signedOut: /is not signed in/,
  editing: { mode: "autoEdit", args: ["--acp"] },
  counts: "all",
  setUp(home, modelUrl, signedIn) {
    const settings = {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
      model: { name: "gemini-2.5-pro" },
    };
    writeSettings(home, ".gemini/settings.json", JSON.stringify(settings));
    return {
      ...(signedIn && { GEMINI_API_KEY: KEY }),
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_CLI_NO_RELAUNCH: "true",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    };
  },
  shell: (command) => call("run_shell_command", { command }),
  write: (file_path, line) => call("write_file", { file_path, content: `${line}\n` }),
};
