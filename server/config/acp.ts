import { basename } from "node:path";
import which from "which";
import { z } from "zod";
import type { Environment } from "./environment";

export const AcpSpec = z.strictObject({
  command: z.string().trim().min(1),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  /** One of the agent's own modes, in place of the one in which it asks. */
  mode: z.string().min(1).optional(),
});

/** How to start an ACP agent. `env` is all that it gets. */
export type AcpCommand = z.output<typeof AcpSpec>;

type Preset = {
  name: string;
  title: string;
  command: string;
  args?: string[];
  env?: Record<string, string>;
  peopleOnly?: true;
};

/** Each is set to ask before it edits or runs a command, since a parent agent can start it. gptme-acp never asks. */
const PRESETS: Preset[] = [
  { name: "claude-code", title: "Claude Code", command: "claude-agent-acp" },
  {
    name: "codex",
    title: "Codex",
    command: "codex-acp",
    // A message must not discard the text that is streaming, and its questions are off by default.
    env: {
      CODEX_CONFIG: JSON.stringify({ features: { instant_interrupt: false, default_mode_request_user_input: true } }),
    },
  },
  {
    name: "opencode",
    title: "opencode",
    command: "opencode",
    args: ["acp"],
    env: {
      // It never passes on the permission requests of its own subagents, which would wait for ever.
      OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask", webfetch: "ask", task: "deny" }),
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ experimental: { continue_loop_on_deny: true } }),
    },
  },
  { name: "gemini", title: "Gemini CLI", command: "gemini", args: ["--acp"] },
  { name: "gptme", title: "gptme", command: "gptme-acp", peopleOnly: true },
];

/** The variables that a preset's command needs. They apply also when an agent in tiller.yaml names that command. */
export const presetEnv = (command: string): Record<string, string> =>
  PRESETS.find((preset) => preset.command === basename(command))?.env ?? {};

/** The variables that say where agents keep their settings and their sign-in. None of them is a key. */
const HOMES = /^(XDG_\w+|TMPDIR|CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_HOME|OPENCODE_CONFIG(_DIR)?)$/;

export const agentHomes = (env: Environment): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] => HOMES.test(entry[0]) && !!entry[1]),
  );

const locate = (command: string, path: string) => (path ? which.sync(command, { path, nothrow: true }) : null);

export const describePresets = (path = "") =>
  PRESETS.map(({ title, command }) => {
    const found = locate(command, path);
    return { title, found: found !== null, detail: found ?? `${command} is not on the PATH` };
  });

/** The agents whose commands are on the PATH. Nothing is run to find out. */
export function findPresets(path = ""): { name: string; description: string; acp: AcpCommand; peopleOnly?: true }[] {
  return PRESETS.flatMap(({ name, title, command, args = [], peopleOnly }) => {
    const found = locate(command, path);
    const description = `${title}: a coding agent with its own model and tools, which reads, edits and runs commands`;
    return found ? [{ name, description, acp: { command: found, args, env: {} }, peopleOnly }] : [];
  });
}
