import type { CallEntry } from "@/server/core/entries";
import { withInvisiblesShown } from "@/server/core/plain-text";
import { parseInput } from "@/server/core/reply";
import { count } from "@/server/core/text";

/** A model may send a switch as a string. */
const isOn = (value: unknown): boolean => value === true || value === "true";

const SHELL_SWITCHES = { unsandboxed: "Unsandboxed", write_git: "Can write .git", background: "Background" };

/** How a command differs from an ordinary one. */
export function labelsOf({ part, question }: CallEntry): string[] {
  if (part.tool !== "shell") return [];
  const input = parseInput(part.input) ?? {};
  // Where the sandbox does not work, a command runs outside it without asking to.
  const switches: Record<string, unknown> = { ...input, ...(question?.proposal?.unsandboxed && { unsandboxed: true }) };
  return Object.entries(SHELL_SWITCHES).flatMap(([name, label]) => (isOn(switches[name]) ? label : []));
}

/** The arguments that say what a call is about, for its one line in the transcript. */
export function gistOf({ part, diff }: CallEntry): string {
  const { pattern, ...rest } = parseInput(part.input) ?? {};
  if (part.tool === "process_output" || part.tool === "stop_process")
    return ["string", "number"].includes(typeof rest.process_id) ? `process ${String(rest.process_id)}` : "";
  if (part.tool === "shell" && typeof rest.command === "string") return rest.command;
  const changesFile = diff || "content" in rest || "old_string" in rest;
  // A model may send a file tool's numbers and switches as strings too.
  const others = ["read_file", "list_files", "grep"].includes(part.tool) ? [rest.path, rest.glob] : Object.values(rest);
  const shown = changesFile
    ? [rest.path ?? rest.file_path ?? rest.filePath ?? rest.title]
    : [pattern && JSON.stringify(pattern), ...others];
  return shown
    .flat()
    .filter((value) => typeof value === "string")
    .join(" ");
}

/** All of a call's arguments. A command is as it would be typed, with its options as comments below it. */
export function argumentsOf({ tool, input: text }: CallEntry["part"]): string {
  const input = parseInput(text);
  if (!input) return text;
  const { command, ...options } = input;
  if (tool !== "shell" || typeof command !== "string") return JSON.stringify(input, null, 2);
  const comments = Object.entries(options).map(([name, value]) => `# ${name}: ${JSON.stringify(value)}`);
  return withInvisiblesShown([command, ...comments].join("\n"));
}

/** How much a read or a search gave, or null where that is not known. */
export function sizeOf({ part, result }: CallEntry): string | null {
  if (!result || result.cut) return null;
  if (result.attachments?.length) return count(result.attachments.length, "image");
  const rowsLike = (pattern: RegExp) => result.output.match(pattern)?.length ?? 0;
  if (part.tool === "read_file") return count(rowsLike(/^\d+\t/gm), "line");
  if (part.tool !== "grep") return null;
  const { files_only: filesOnly, context } = parseInput(part.input) ?? {};
  // Lines that end in a full stop or a bracket are the tool's notes, not file names.
  if (isOn(filesOnly)) return count(rowsLike(/[^.\]\n]$/gm), "file");
  if (Number(context) > 0) return count(rowsLike(/^.+?([:-])\d+\1/gm), "line");
  return count(rowsLike(/^.+?:\d+:/gm), "match", "matches");
}
