import { afterAll, beforeAll, onTestFinished } from "vitest";
import type { ScriptedCall } from "./model";
import { Rig, type RigOptions } from "./rig";

/** One server for all the tests of a file. */
export function sharedRig(options?: RigOptions): Rig {
  const rig = new Rig(options);
  beforeAll(async () => void (await rig.open()));
  afterAll(() => rig.close());
  return rig;
}

/** A server for one test. */
export function ownRig(options?: RigOptions): Promise<Rig> {
  const rig = new Rig(options);
  onTestFinished(() => rig.close());
  return rig.open();
}

/** What the model reads after it makes these calls in one reply. */
export async function resultsOf(rig: Rig, calls: ScriptedCall[], fields?: object): Promise<string[]> {
  return (await (await rig.start([{ calls }], fields)).last()).results;
}
