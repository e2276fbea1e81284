import type { Catalog } from "@/server/core/assign";
import type { AdoptionPort, RunTask } from "@/server/core/ports";
import { DriverInfo } from "@/server/core/setup";
import { Driver, type Agent } from "@/server/core/vocabulary";
import { acpDriver, acpSubagentDriver } from "./acp/driver";
import { attachedDriver } from "./attached/driver";
import type { DriverDefinition, DriverDeps, RunningDriver } from "./definition";
import { gptmeDriver } from "./gptme/driver";
import { mcpDriver } from "./mcp/driver";
import { modelDriver } from "./model/driver";

/** Every driver. `model` stays last, since it runs any agent that no driver before it takes. */
const DRIVERS = {
  acp: acpDriver,
  acpSubagent: acpSubagentDriver,
  attached: attachedDriver,
  gptme: gptmeDriver,
  mcp: mcpDriver,
  model: modelDriver,
};

const definitions: DriverDefinition[] = Object.values(DRIVERS);

/** Only the fields of a definition that are stored with its tasks. */
const declared = (definition: Driver): Driver => Driver.parse(definition);

export function driverOf(agent: Agent): ReturnType<Catalog["driverOf"]> {
  const onWorkers = definitions.filter((definition) => definition.runsOn === "worker");
  const chosen = onWorkers.find((definition) => definition.runsAgent(agent));
  if (!chosen) throw new Error(`No driver runs the agent ${agent.name}.`);
  return { driver: declared(chosen), external: chosen.abilities && { can: chosen.abilities, session: {} } };
}

export const DRIVER_INFO: DriverInfo[] = definitions.map((definition) => DriverInfo.parse(definition));

export type RunningDrivers = { [Key in keyof typeof DRIVERS]: ReturnType<(typeof DRIVERS)[Key]["create"]> };

/** Makes every driver. Nothing runs until `start`. */
export function createDrivers(
  deps: Omit<DriverDeps, "adoption" | "adoptionFor">,
  adoptionOf: (driver: Driver) => AdoptionPort,
) {
  const adoptionFor = (driver: Driver) => adoptionOf(declared(driver));
  const made = Object.entries<DriverDefinition>(DRIVERS).map(([key, definition]) => {
    const running: RunningDriver = definition.create({ ...deps, adoption: adoptionFor(definition), adoptionFor });
    return { key, name: definition.name, running };
  });
  const callEach = async (hook: "start" | "takeOver" | "stop") =>
    void (await Promise.all(made.map(async ({ running }) => running[hook]?.())));

  const run: RunTask = async (task) => {
    const { name } = task.state.driver;
    const running = made.find((driver) => driver.name === name)?.running;
    if (running?.run) await running.run(task);
    else await task.record({ type: "fail", error: `This version of Tiller has no driver named ${name}.` });
  };

  return {
    /** For the routes through which a driver's agents reach it. */
    byKey: Object.fromEntries(made.map(({ key, running }) => [key, running])) as RunningDrivers,
    run,
    start: () => callEach("start"),
    takeOver: () => callEach("takeOver"),
    stop: () => callEach("stop"),
  };
}
