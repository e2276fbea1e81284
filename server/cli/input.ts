import { buffer } from "node:stream/consumers";
import { Command, InvalidArgumentError, Option } from "commander";
import type { Limits } from "tiller-client";
import { Approvals } from "@/server/core/vocabulary";
import { note } from "./output";

/** A command with what all have: `--json`, and examples in its help. */
export function command(name: string, summary: string, help: string): Command {
  return new Command(name)
    .description(summary)
    .option("--json", "print JSON")
    .showHelpAfterError(`For its usage: tiller help ${name}`)
    .addHelpText("after", help);
}

export const dataOption = () => new Option("--data <folder>", "where tasks are stored").default(".tiller");

export const configOption = () =>
  new Option("--config <file>", "the configuration (default: tiller.yaml, if there is one)");

export function positive(text: string): number {
  if (!/^\d*\.?\d+$/.test(text) || Number(text) === 0) throw new InvalidArgumentError("It must be a number above 0.");
  return Number(text);
}

export function stepNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

/** Collects the values of a flag that can be given more than once. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function approvalsNamed(text: string): Approvals {
  const { data } = Approvals.safeParse(text.toLowerCase().replace("-", "_"));
  if (!data) throw new InvalidArgumentError("The mode must be ask, auto or read_only.");
  return data;
}

export const approvalsOption = () =>
  new Option("--approvals <mode>", "how much it does without asking: ask, auto or read_only").argParser(approvalsNamed);

export const withLimits = (base: Command): Command =>
  base
    .option("--max-steps <number>", "a limit on its own steps", positive)
    .option("--max-tokens <number>", "a limit on tokens, with its subagents'", positive)
    .option("--max-cost-usd <dollars>", "a limit on cost, likewise", positive)
    .option("--max-seconds <number>", "a limit on time", positive);

export function limitsIn({ maxSteps, maxTokens, maxCostUsd, maxSeconds }: Limits): Limits | undefined {
  const limits = { maxSteps, maxTokens, maxCostUsd, maxSeconds };
  return Object.values(limits).some(Boolean) ? limits : undefined;
}

/** For a text that may be left out. Only "-" reads standard input. */
export const optionalTextOf = async (words: string[]): Promise<string | undefined> =>
  words.length > 0 ? textOf(words) : undefined;

/** The text of a message, which one with attachments may lack. It is then not asked for at a terminal. */
export const messageTextOf = async (words: string[], attach: string[] | undefined): Promise<string> =>
  attach && words.length === 0 && process.stdin.isTTY ? "" : textOf(words);

/** The words as given, or standard input if there are none or they are "-". */
export async function textOf(words: string[]): Promise<string> {
  const given = words.join(" ");
  if (words.length > 0 && given !== "-") return given;
  if (process.stdin.isTTY) note("Type the text, and end it with Ctrl-D.");
  const bytes = await buffer(process.stdin);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r?\n$/, "");
  } catch (cause) {
    throw new Error("Standard input is not text in UTF-8.", { cause });
  }
}
