import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { command } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";

const TEMPLATE = `# Tiller's configuration. Every key is optional, and an edit applies to the next task.
# Keep keys in the environment, or in a .env file beside this one. ANTHROPIC_API_KEY,
# OPENAI_API_KEY and GOOGLE_GENERATIVE_AI_API_KEY need no entry here.

# A model server of your own.
# providers:
#   local: { type: openai-compatible, base_url: "http://127.0.0.1:8080/v1" }

# The model of agents that name none, as provider:model.
# default_model: local:qwen

# The folder that agents work in.
workspace: .

# How a task's own checkout gets ready for work. The set-up runs in the sandbox,
# which reaches only the hosts that are listed.
# worktree:
#   setup: npm ci
#   copy: [config/local.json] # files that git ignores
# sandbox:
#   allowed_domains: [packages.example.com]

# More tools. An agent's "tools" names them as SERVER__TOOL.
# mcp_servers:
#   docs: { url: "http://127.0.0.1:9000/mcp" }

# Calls that need no approval, and calls that never run. * is a wildcard.
# permissions:
#   allow: [docs__search]
#   deny: []

# Your own agents. Try this one with: tiller run scout "Where do we retry?"
subagents:
  - name: scout
    description: Finds code, and changes nothing
    instructions: Report each match with its path and line.
    tools: [read_file, list_files, grep]
    can_delegate: false
`;

export const init = command(
  "init",
  "Write a tiller.yaml to start from",
  `
It never overwrites a file.

Example:
  tiller init && tiller doctor`,
).action((flags: Format) => {
  const file = resolve("tiller.yaml");
  try {
    writeFileSync(file, TEMPLATE, { flag: "wx" });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "EEXIST") throw cause;
    throw new Error(`${file} exists, and is left as it is.`, { cause });
  }
  show(flags, { file }, `Wrote ${file}. Check it with "tiller doctor", and start with "tiller".`);
});
