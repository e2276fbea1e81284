import { defineDriver } from "@/server/drivers/definition";
import { AttachedAgents } from "./attached";

/** An agent that runs in a program of its own, and reports over HTTP to any server. */
export const attachedDriver = defineDriver({
  name: "attached",
  runsOn: "elsewhere",
  survivesRestart: true,
  tiedToHost: false,
  answersSubagents: false,
  runBy: "A program that has attached to Tiller",
  create: (deps) => new AttachedAgents(deps),
});
