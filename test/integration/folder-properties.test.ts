import { expect, test } from "vitest";
import { WITH_FAULT_POINTS } from "@/test/support/kills";
import { Dice } from "@/test/support/random-folder/dice";
import { Play } from "@/test/support/random-folder/play";
import { World } from "@/test/support/random-folder/world";
import { Rig } from "@/test/support/rig";
import { RUNS_ALL } from "@/test/support/thorough";

const FIRST_SEED = Number(process.env.PROPERTY_SEED ?? 1);
const RUNS = Number(process.env.PROPERTY_RUNS ?? (RUNS_ALL ? 3 : 1));
const TURNS = 30;

const seeds = Array.from({ length: RUNS }, (_, run) => FIRST_SEED + run);

// The runs are side by side, since each waits for two seconds after a kill.
test.concurrent.for(seeds)(
  "agents and a person change one folder at random, through kills, and nothing of either's is lost (seed %i)",
  async (seed, { onTestFinished }) => {
    const rig = new Rig({
      env: WITH_FAULT_POINTS,
      config: () => ({ workspace: "repo", permissions: { allow: ["write_file", "edit_file", "shell"] } }),
    });
    onTestFinished(() => rig.close());
    const world = new World(rig, await Dice.from(seed));
    await rig.open();
    const play = new Play(world);
    await play.run(TURNS).catch((cause: unknown) => {
      throw new Error(`It went wrong after this:\n${world.story.join("\n")}`, { cause });
    });
    expect(play.counts.calls).toBeGreaterThan(5);
    console.log(`Seed ${seed}: ${JSON.stringify({ ...play.counts, kills: world.kills })}`);
  },
);
