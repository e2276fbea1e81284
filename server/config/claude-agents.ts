import { z } from "zod";
import { coerce } from "@/server/core/coerce";
import { Name } from "@/server/core/inputs";
import { LIMITS } from "@/server/core/limits";
import type { BuiltInTool } from "@/server/core/permissions";
import { describeIssue, validate } from "@/server/core/validation";
import type { AgentSpec } from "./agent-spec";
import { ConfigError } from "./files";
import { canonical, parseFrontMatter } from "./front-matter";

/** Claude Code's tool names, in lower case, each with the tool of Tiller's that does the same. */
const TOOLS: Record<string, string> = {
  read: "read_file",
  glob: "list_files",
  ls: "list_files",
  grep: "grep",
  write: "write_file",
  edit: "edit_file",
  multiedit: "edit_file",
  bash: "shell",
  bashoutput: "process_output",
  killshell: "stop_process",
  killbash: "stop_process",
  webfetch: "web_fetch",
  todowrite: "update_plan",
  task: "task",
  agent: "task",
  askuserquestion: "ask_parent",
};

/** An agent gets these by what it may do, and not by its list of tools. */
const NOT_IN_TOOL_LIST = ["task", "ask_parent"];

/** A file that comes with a cloned repository must not be able to start a command or skip an approval. */
const UNSAFE = ["permissionmode", "mcpservers", "hooks"];

const KEYS = ["name", "description", "tools", "disallowedtools", "model", "maxturns", "background", "isolation"];
const OTHER_KEYS = [...UNSAFE, "color", "skills", "memory", "effort"];

/** A list of tools that is indented or mistyped, so that it is no field. The agent would get every tool. */
const STRAY_TOOLS = /\n[^\n:#]{0,16}tools\s*[:：=]/i;

const names = z.preprocess(
  (value) =>
    typeof value === "string"
      ? (value.replace(/^all( tools)?$/i, "*").match(/[^\s,()[\]"']+(\([^)]*\))?/g) ?? [])
      : value,
  z.array(z.string()),
);

const FrontMatter = z.looseObject({
  name: z.string({ error: "is missing" }).pipe(Name),
  description: z.string().default(""),
  tools: names.optional(),
  disallowedtools: names.default([]),
  model: z.string().optional(),
  maxturns: z.int().positive().optional(),
  background: z.boolean().default(false),
  isolation: z.literal("worktree").optional(),
});

/** Reads one of Claude Code's agent files. Null means a Markdown file that is not one, such as a README. */
export function parseClaudeAgent(
  text: string,
  builtInTools: BuiltInTool[],
): { spec: z.input<typeof AgentSpec>; notes: string[] } | null {
  const file = parseFrontMatter(text, [...KEYS, ...OTHER_KEYS]);
  if (!file) return null;

  const { fields, body } = file;
  const frontMatter = Object.fromEntries(fields.map(([key, value]) => [canonical(key), value ?? undefined]));
  const parsed = validate(FrontMatter, coerce(FrontMatter, frontMatter));
  if (!parsed.success) throw new ConfigError(parsed.error.issues.map(describeIssue).join("; "));
  const { name, description, tools, disallowedtools, model, maxturns, background, isolation } = parsed.data;

  const notes = fields.flatMap(([key]) => {
    if (KEYS.includes(canonical(key))) return [];
    return `${key} is ignored${UNSAFE.includes(canonical(key)) ? ": only tiller.yaml can start a command or skip an approval" : ""}.`;
  });
  if (fields.some(([, value]) => typeof value === "string" && STRAY_TOOLS.test(value)))
    notes.push(
      "A line that names tools is read as part of the field above it. Start that line with its key and a colon.",
    );
  const mapped = (written: string[]) =>
    written.flatMap((tool) => {
      const [, bare = tool, narrowing] = /^([^(]+)(\(.*\))?$/.exec(tool) ?? [];
      const known = toolNamed(bare, builtInTools);
      if (!known) notes.push(`The tool ${tool} has no match in Tiller, and is left out.`);
      else if (narrowing)
        notes.push(`${tool} is read as all of ${known}. Use permissions in tiller.yaml to narrow it.`);
      return known ?? [];
    });
  const allowed = tools ? mapped(tools) : ["*"];
  const without = mapped(disallowedtools);
  const spec = {
    name,
    description,
    instructions: body,
    model,
    tools: [...new Set(allowed)].filter((tool) => !NOT_IN_TOOL_LIST.includes(tool)),
    disallowed_tools: without,
    can_delegate: ["*", "task"].some((tool) => allowed.includes(tool)) && !without.includes("task"),
    max_steps: maxturns && Math.min(maxturns, LIMITS.steps),
    preferred_mode: background ? "async" : "auto",
    isolation,
  } as const;
  return { spec, notes };
}

/** Tiller's name for a tool that a file names as Claude Code does, or as Tiller does. */
function toolNamed(name: string, builtInTools: BuiltInTool[]): string | undefined {
  const [, server, tool = "*"] = /^mcp__(.+?)(?:__(.+))?$/.exec(name) ?? [];
  if (server) return `${server}__${tool}`;
  const lower = name.toLowerCase();
  if (Object.hasOwn(TOOLS, lower)) return TOOLS[lower];
  const actions = builtInTools.filter(({ isAction }) => isAction).map((action) => action.name);
  return ["*", ...Object.values(TOOLS), ...actions].find((known) => known === lower);
}
