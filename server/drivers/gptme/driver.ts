import { defineDriver } from "@/server/drivers/definition";
import { GptmeScanner } from "./scanner";

/** A conversation that gptme runs by itself, which Tiller follows and steers through the files of its log folder. */
export const gptmeDriver = defineDriver({
  name: "gptme",
  runsOn: "elsewhere",
  survivesRestart: true,
  tiedToHost: true,
  answersSubagents: false,
  runBy: "gptme, followed through its log folder",
  create: ({ adoption, settings, mask, log }) =>
    new GptmeScanner({ adoption, logs: () => settings.config.gptmeLogs, mask, log }),
});
