import { benchDiffs } from "./diffs";
import { benchManyCheckouts } from "./many-checkouts";
import { openRig } from "./repositories";
import { benchSteps } from "./steps";

/** Measures checkpoints, diffs and checkouts. */
export async function benchChanges(): Promise<void> {
  const rig = await openRig();
  try {
    for (const part of [benchDiffs, benchSteps, benchManyCheckouts]) await part(rig);
  } finally {
    await rig.close();
  }
}
