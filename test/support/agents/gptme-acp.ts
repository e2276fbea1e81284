import { KEY, type RealAgent } from "./agent";

const block = (heading: string, body: string) => ({ text: `Working.\n\n\`\`\`${heading}\n${body}\n\`\`\`\n` });

/** Over ACP, gptme takes its calls from code blocks, and is given their results as user text. */
export const gptmeAcp: RealAgent = {
  preset: "gptme",
  command: "gptme-acp",
  can: { steer: "turn", confirm: true, interrupt: false, pause: false, resume: false },
  neverAsks: true,
  hidesCalls: true,
  signedOut: /No provider configured/,
  hidesReasoning: true,
  counts: "none",
  isSideRequest: ({ system }) => !system.includes("You are gptme"),
  setUp: (_home, modelUrl, signedIn) => ({
    ...(signedIn && { MODEL: "local/scripted", OPENAI_API_KEY: KEY }),
    // Otherwise it tries to download a tokenizer for each message that it counts.
    GPTME_TIKTOKEN_TIMEOUT: "0",
    OPENAI_BASE_URL: `${modelUrl}/v1`,
  }),
  shell: (command) => block("shell", command),
  write: (path, line) => block(`save ${path}`, line),
};
