import { deepStrictEqual } from "node:assert";
import type { RewindPreview } from "@/server/core/rewinds";
import type { Task } from "@/server/core/shapes";
import type { Request, ScriptedCall, Turn } from "./model";
import { ScriptedTask, type Rig } from "./rig";

/** A model in each wire format. All but the last sign their reasoning. */
export const MODELS = ["anthropic:claude-sonnet-4-5", "openai:gpt-5", "google:gemini-3-pro-preview", "test:scripted"];

export const providersAt = (base_url: string) => ({
  test: { type: "openai-compatible", base_url },
  small: { type: "openai-compatible", base_url, context_window: 16_384 },
  ...Object.fromEntries(["anthropic", "openai", "google"].map((type) => [type, { type, base_url }])),
});

export const shell = (command: string): ScriptedCall => ["shell", { command }];

export const previewOf = (task: ScriptedTask, step: number | "undo"): Promise<RewindPreview> =>
  task.get(step === "undo" ? "/rewind?undo=true" : `/rewind?step=${step}`);

/** What a request has after an earlier one. It throws unless it begins with that one, unchanged. */
export function addedTo(earlier: Request, later: Request): string {
  const start = ({ system, tools, items }: Request) => [system, tools, items.slice(0, earlier.items.length)];
  deepStrictEqual(start(later), start(earlier));
  return later.items
    .slice(earlier.items.length)
    .map((item) => (item.kind === "user" ? item.text : `<${item.kind}>`))
    .join("\n");
}

/** Rewinds and forks, each with the script that the model follows from then on. */
export function goingBack(rig: Rig) {
  /** It gives the number of the next request. */
  function scriptNext(task: ScriptedTask, turns: Turn[]): number {
    rig.model.script(task.key, [...task.requests.map(() => ({})), ...turns]);
    return task.requests.length + 1;
  }

  /** Gives the first request after the rewind. */
  async function rewind(task: ScriptedTask, body: object, turns: Turn[] = []): Promise<Request> {
    const next = scriptNext(task, turns);
    await task.control("rewind", body);
    return task.request(next);
  }

  /** Gives the fork once it has completed, with its first request. The model counts those as its source's. */
  async function fork(source: ScriptedTask, body: object, turns: Turn[] = []): Promise<[ScriptedTask, Request]> {
    const next = scriptNext(source, turns);
    const made = new ScriptedTask(rig, source.key);
    made.knownId = (await rig.ok<Task>("POST", await source.path("/fork"), body)).id;
    await made.reach("completed");
    return [made, await made.request(next)];
  }

  return { scriptNext, rewind, fork };
}
