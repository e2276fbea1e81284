import { execFileSync } from "node:child_process";
import type { ScriptedCall } from "./model";

export const background = (command: string): ScriptedCall => ["shell", { command, background: true }];

/** A command that ends once a file exists. */
export const waitFor = (path: string): string => `until [ -e ${path} ]; do sleep 0.02; done`;

/** How many processes on this machine are `sleep SECONDS`. Each test picks a number of its own. */
export const sleepers = (seconds: number): number =>
  execFileSync("ps", ["-eo", "stat=,args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => new RegExp(`^[^Z]\\S*\\s+sleep ${seconds}$`).test(line)).length;
