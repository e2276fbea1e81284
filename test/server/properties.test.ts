import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Folder } from "@/test/support/git";
import { RandomRun, scenarios } from "@/test/support/random-runs";
import { RUNS_ALL } from "@/test/support/thorough";
import { sharedRig } from "@/test/support/use-rig";

const numRuns = Number(process.env.PROPERTY_RUNS ?? (RUNS_ALL ? 30 : 12));
const seed = Number(process.env.PROPERTY_SEED ?? 1);

const rig = sharedRig();

// Runs race, so a failure may not repeat, and shrinking it would mislead.
test("the guarantees are kept through random runs", { timeout: numRuns * 20_000 }, async () => {
  // A fork needs a repository.
  const folder = new Folder(rig.folder);
  folder.git("init", "--quiet");
  folder.git("commit", "--quiet", "--allow-empty", "--message", "Start");
  const counts = new Map<string, number>();
  await fc.assert(
    fc.asyncProperty(fc.noBias(scenarios), (scenario) => new RandomRun(rig, counts).play(scenario)),
    { numRuns, seed, endOnFailure: true },
  );
  expect(rig.server.output).not.toContain('"level":50');
  console.log(Object.fromEntries(counts));
});
