import { call, KEY, writeSettings, type RealAgent } from "./agent";

export const opencode: RealAgent = {
  preset: "opencode",
  command: "opencode",
  can: { steer: "step", confirm: false, interrupt: true, pause: false, resume: true },
  signedOut: /reported an error.*No key/,
  counts: "last",
  setUp(home, modelUrl, signedIn) {
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      env: ["SCRIPTED_KEY"],
      options: { baseURL: `${modelUrl}/v1` },
      models: { scripted: { limit: { context: 200_000, output: 8000 } } },
    };
    const settings = {
      provider: { scripted },
      enabled_providers: ["scripted"],
      model: "scripted/scripted",
      small_model: "scripted/scripted",
      share: "disabled",
    };
    writeSettings(home, ".config/opencode/opencode.json", JSON.stringify(settings));
    return {
      ...(signedIn && { SCRIPTED_KEY: KEY }),
      OPENCODE_PURE: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    };
  },
  shell: (command) => call("bash", { command, description: "Run it" }),
  write: (filePath, line) => call("write", { filePath, content: `${line}\n` }),
};
