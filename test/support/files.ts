import type { ScriptedCall, Turn } from "./model";
import type { Rig } from "./rig";

export const read = (path: string, more = {}): ScriptedCall => ["read_file", { path, ...more }];

export const write = (path: string, content: string): ScriptedCall => ["write_file", { path, content }];

export const edit = (path: string, from: string, to: string, more = {}): ScriptedCall => [
  "edit_file",
  { path, old_string: from, new_string: to, ...more },
];

export const grep = (pattern: string, more = {}): ScriptedCall => ["grep", { pattern, ...more }];

/** A script that makes each call in a reply of its own. */
export const inTurn = (calls: ScriptedCall[]) => calls.map((call) => ({ calls: [call] }));

/** What the model reads after it makes each call in a reply of its own. */
export async function resultsInTurn(rig: Rig, calls: ScriptedCall[]): Promise<string[]> {
  return (await (await rig.start(inTurn(calls))).last()).results;
}

/** A turn before which a person does something. */
export const after =
  (act: () => unknown, call: ScriptedCall): Turn =>
  () => (act(), { calls: [call] });
