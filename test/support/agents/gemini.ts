import { call, writeSettings, type RealAgent } from "./agent";

export const gemini: RealAgent = {
  preset: "gemini",
  command: "gemini",
  keyVariable: "GEMINI_API_KEY",
  setUp(home, modelUrl) {
    const settings = {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "gemini-api-key" } },
      model: { name: "gemini-2.5-pro" },
    };
    writeSettings(home, ".gemini/settings.json", JSON.stringify(settings));
    return { GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_CLI_NO_RELAUNCH: "true", GEMINI_CLI_TRUST_WORKSPACE: "true" };
  },
  shell: (command) => call("run_shell_command", { command }),
  write: (file_path, line) => call("write_file", { file_path, content: `${line}\n` }),
};
