import { randomUUID } from "node:crypto";
import { relative, resolve } from "node:path";
import { LIMITS } from "@/server/core/limits";
import type { Answer, Proposal } from "@/server/core/questions";
import { folderOf } from "@/server/core/state";
import { cutToBytes } from "@/server/core/text";
import type { TrackedCall } from "./calls";
import type { Masks, SessionRecorder } from "./session-recorder";
import type { Elicitation, FormField, PermissionRequest, ToolCall } from "./wire";

export const CANCELLED = { outcome: { outcome: "cancelled" } };

export function callIn({ toolCall, subject, title }: PermissionRequest): ToolCall {
  const { command, toolCallId = randomUUID() } = subject ?? {};
  return (
    toolCall ?? subject?.toolCall ?? { toolCallId, title, ...(command && { kind: "execute", rawInput: { command } }) }
  );
}

/** The calls of Tiller's own tools that this one amounts to, so that the operator's denials cover it. */
export function equivalentsOf(call: TrackedCall, folder: string): [tool: string, subject: string][] {
  if (call.command) return [["shell", call.command]];
  if (!["edit", "delete", "move"].includes(call.fields.kind ?? "")) return [];
  return pathsOf(call, folder).flatMap((path) =>
    ["write_file", "edit_file"].map((tool): [string, string] => [tool, path]),
  );
}

function pathsOf({ fields: { locations = [], content = [] } }: TrackedCall, folder: string): string[] {
  const paths = [...locations, ...content].flatMap(({ path }) => (path ? relative(folder, resolve(folder, path)) : []));
  return [...new Set(paths)];
}

export function proposalFor(
  call: TrackedCall,
  { options }: PermissionRequest,
  { task }: SessionRecorder,
  masks: Masks,
): Proposal {
  const { command, diff, tool, input, fields } = call;
  const [format, detail] = command
    ? (["command", command] as const)
    : diff
      ? (["diff", diff] as const)
      : (["json", JSON.stringify({ title: fields.title, ...input }, null, 2)] as const);
  const always = options.find(({ kind }) => kind === "allow_always")?.name;
  return {
    tool,
    format,
    detail: cutToBytes(masks.whole(detail), LIMITS.textBytes),
    subject: format === "diff" ? pathsOf(call, folderOf(task.state)).join(", ") : undefined,
    unsandboxed: true,
    external: {
      always: always ? masks.whole(always).slice(0, 500) : null,
      ...(!options.some(({ kind }) => kind === "allow_once") && { once: false }),
    },
  };
}

/** The reply to a permission request. Only "always allow" picks an option that the agent remembers. */
export function replyFor({ options }: PermissionRequest, answer: Answer): object {
  const wanted = answer.decision === "allow" ? (answer.always ? "allow_always" : "allow_once") : "reject_once";
  const option = options.find(({ kind }) => kind === wanted);
  return option ? { outcome: { outcome: "selected", optionId: option.optionId } } : CANCELLED;
}

type Ask = (text: string, choices: string[]) => Promise<string | null>;

function choicesOf(field: FormField): { label: string; value: string | boolean }[] {
  if (field.type === "boolean")
    return [
      { label: "Yes", value: true },
      { label: "No", value: false },
    ];
  const { enum: plain = [], oneOf, anyOf } = field.items ?? field;
  return [
    ...plain.map((value) => ({ label: value, value })),
    ...(oneOf ?? anyOf ?? []).map((option) => ({ label: option.title ?? option.const, value: option.const })),
  ];
}

/** An answer as the field's type, or undefined if it does not fit. */
function valueFor(field: FormField, answer: string): unknown {
  const choices = choicesOf(field);
  const same = (a: unknown, b: string) => String(a).toLowerCase() === b.trim().toLowerCase();
  const pick = (text: string) => choices.find(({ label, value }) => same(label, text) || same(value, text))?.value;
  if (field.type === "array") {
    const picked = (pick(answer) === undefined ? answer.split(",") : [answer]).map(pick);
    return picked.includes(undefined) ? undefined : picked;
  }
  if (choices.length > 0) return pick(answer);
  if (field.type === "integer") return Number.isInteger(Number(answer)) ? Number(answer) : undefined;
  if (field.type === "number") return Number.isFinite(Number(answer)) ? Number(answer) : undefined;
  return answer;
}

/**
 * Fills in an agent's form by asking one question for each field. An answer that does not fit its field is asked for
 * again, and the same one a second time declines the form.
 */
export async function fillInForm({ message, requestedSchema }: Elicitation, ask: Ask): Promise<object> {
  if (!requestedSchema) return { action: "decline" };
  const { properties, required = [] } = requestedSchema;
  const names = Object.keys(properties);
  // Claude Code and Codex follow a choice with a text field, for an answer that is none of the choices.
  const freeTextFieldFor = (name: string) => names.find((other) => [`${name}_custom`, `${name}_note`].includes(other));
  const asked = names.filter((name) => !names.some((other) => freeTextFieldFor(other) === name));
  const fields = asked.map((name): [string, FormField] => [name, properties[name] ?? {}]);
  if (fields.length === 0) {
    const answer = await ask(message, ["Yes", "No"]);
    return { action: answer === null ? "cancel" : /^y(es)?$/i.test(answer.trim()) ? "accept" : "decline", content: {} };
  }

  const content: Record<string, unknown> = {};
  for (const [name, field] of fields) {
    const choices = choicesOf(field);
    const lines = new Set([message, field.title ?? (fields.length > 1 ? name : ""), field.description ?? ""]);
    const hint = field.type === "array" ? "Give one or more, with commas between." : "";
    const text = [...lines, hint].filter(Boolean).join("\n");
    let unfit: string | undefined;
    while (true) {
      const answer = await ask(
        unfit === undefined ? text : `That answer does not fit. ${text}`,
        choices.map(({ label }) => label),
      );
      if (answer === null) return { action: "cancel" };
      if (answer === unfit) return { action: "decline" };
      unfit = answer;
      const value = valueFor(field, answer);
      const freeTextField = freeTextFieldFor(name);
      if (value !== undefined) content[name] = value;
      else if (!freeTextField) continue;
      else
        Object.assign(
          content,
          { [freeTextField]: answer },
          required.includes(name) && { [name]: choices.at(-1)?.value },
        );
      break;
    }
  }
  return { action: "accept", content };
}
