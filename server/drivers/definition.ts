import type { Logger } from "pino";
import type { Settings } from "@/server/config/settings";
import type { Catalog } from "@/server/core/assign";
import type { AttachmentsPort } from "@/server/core/attachments";
import type { ReadFolderState } from "@/server/core/folder-state";
import type { AdoptionPort, Presence, RulesPort, RunTask, WatchFiles } from "@/server/core/ports";
import type { Abilities, Agent, Driver } from "@/server/core/vocabulary";
import type { Toolbox } from "@/server/tools/toolbox";
import type { Model } from "./model/providers/model";

/** What the server gives each driver. */
export type DriverDeps = {
  settings: Settings;
  catalog: Catalog;
  tools: Toolbox;
  rules: RulesPort;
  attachments: AttachmentsPort;
  log: Logger;
  dataFolder: string;
  /** The folder of the server's build, which has the scripts that run as processes of their own. */
  buildFolder: string;
  /** Hides the configured keys in a text. Pass all that an agent says through it before that is stored. */
  mask: (text: string) => string;
  /** Rejects, with a reason for people, if the model cannot be used. */
  openModel: (model: string, tickMs: () => number) => Promise<Model>;
  /** Call it before anything that can change the files of a task's folder, so that the change is seen. */
  watchFiles: WatchFiles;
  folderState: ReadFolderState;
  presence: Presence;
  /** This driver's adopted tasks. */
  adoption: AdoptionPort;
  /** Those of another driver, for a driver whose agents start subagents by themselves. */
  adoptionFor: (driver: Driver) => AdoptionPort;
};

/** A driver at work in this server. */
export type RunningDriver = {
  /** Only for a driver that runs on a worker. */
  run?: RunTask;
  /** Called once, when the server starts to run tasks. */
  start?(): Promise<void>;
  /** Takes up the live tasks that nothing follows. Called after `start`, and again now and then among several servers. */
  takeOver?(): Promise<void>;
  stop?(): Promise<void>;
};

/** The words that the dashboard has for a driver's tasks. */
type Words = {
  /** Shown in a task's details, after "Run by". */
  runBy?: string;
  /** Shown in place of the composer, if none of its tasks ever takes a message. */
  whyNoMessages?: string;
};

type OnWorker<Running> = {
  runsOn: "worker";
  /** Whether a new task of this agent is this driver's. The first driver in the registry that says so gets it. */
  runsAgent(agent: Agent): boolean;
  /** What its agent can do, until a `link` observation says otherwise. Only the built-in loop has none. */
  abilities?: Abilities;
  create(deps: DriverDeps): Running & { run: RunTask };
};

type Elsewhere<Running> = { runsOn: "elsewhere"; create(deps: DriverDeps): Running };

/** All that Tiller needs to know of a driver: what it is, and how to make it. */
export type DriverDefinition<Running extends RunningDriver = RunningDriver> = Driver &
  Words &
  (OnWorker<Running> | Elsewhere<Running>);

export const defineDriver = <Running extends RunningDriver>(definition: DriverDefinition<Running>) => definition;
