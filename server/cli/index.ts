import { Command } from "commander";
import manifest from "@/package.json" with { type: "json" };
import { answer } from "./commands/answer";
import { backup } from "./commands/backup";
import { cancel, carryOn, edit, pause, resume, retry, wrapUp } from "./commands/control";
import { diff } from "./commands/diff";
import { discard } from "./commands/discard";
import { doctor } from "./commands/doctor";
import { init } from "./commands/init";
import { ls } from "./commands/ls";
import { merge } from "./commands/merge";
import { migrateData } from "./commands/migrate-data";
import { mode } from "./commands/mode";
import { questions } from "./commands/questions";
import { revert } from "./commands/revert";
import { fork, rewind } from "./commands/rewind";
import { run } from "./commands/run";
import { serve } from "./commands/serve";
import { spend } from "./commands/spend";
import { standing, withdraw } from "./commands/standing";
import { steer } from "./commands/steer";
import { tail } from "./commands/tail";
import { exitWith } from "./output";

const program = new Command("tiller")
  .description(manifest.description)
  .version(manifest.version)
  .addHelpText(
    "after",
    `
With no command, it serves. The other commands talk to the server at TILLER_URL,
with TILLER_TOKEN, or else to the one that serves this folder. An id can be
shortened to any start that is unique. For examples: tiller help COMMAND`,
  );

const groups = {
  "The server:": [serve, init, doctor, spend, backup, migrateData],
  "Tasks:": [
    run,
    ls,
    tail,
    steer,
    standing,
    withdraw,
    questions,
    answer,
    cancel,
    pause,
    resume,
    wrapUp,
    carryOn,
    retry,
    mode,
    edit,
  ],
  "Changes:": [diff, merge, revert, discard, rewind, fork],
};
for (const [heading, commands] of Object.entries(groups))
  for (const command of commands) program.commandsGroup(heading).addCommand(command);

// Only flags, or nothing, mean `serve`. A word that is no command is a mistake.
const args = process.argv.slice(2);
const servesByDefault = args[0] === undefined || /^-(?!(h|V|-help|-version)$)/.test(args[0]);
await program.parseAsync(servesByDefault ? ["serve", ...args] : args, { from: "user" }).catch(exitWith);
