import type { SimpleCommand } from "./syntax";

// The commands that only read. Alone they run in a sandbox that cannot write. Beside a command that a rule allows they
// run in one that can, so no option that writes or starts a program may pass here.

const ALWAYS = new Set(
  "basename cat cd cmp comm cut df diff dirname du echo false grep head id jq ls nl ps pwd readlink realpath sleep stat tail tr true uname wc which whoami".split(
    " ",
  ),
);

type Check = (args: string[]) => boolean;

const without =
  (forbidden: RegExp): Check =>
  (args) =>
    !args.some((arg) => forbidden.test(arg));

const only =
  (allowed: RegExp): Check =>
  (args) =>
    allowed.test(args.join(" "));

const GIT_SHOWS =
  /^(blame|cat-file|describe|diff|grep|log|ls-files|ls-tree|merge-base|rev-list|rev-parse|shortlog|show|status)$/;

const GIT_LISTS = /^(branch( (-a|-r|-v|-vv|--all|--list|--show-current))*|remote( -v)?|stash list|tag( -l| --list)?)$/;

function gitReads(args: string[]): boolean {
  const [subcommand = "", ...rest] = args;
  if (subcommand === "--no-pager") return gitReads(rest);
  // A wildcard could become both a folder and another subcommand.
  if (subcommand === "-C") return !/[*?[]/.test(rest[0] ?? "") && gitReads(rest.slice(1));
  // Git takes any unambiguous start of a long option.
  if (GIT_SHOWS.test(subcommand)) return without(/^(--(ou|op|ext-|textc|filters)|-\w*O)/)(rest);
  return GIT_LISTS.test([subcommand, ...rest].join(" "));
}

const nodeVersion = only(/^(--version|-v)$/);

/** Python's `-v` means verbose, and runs the program on its input. */
const pythonVersion = only(/^(--version|-V)$/);

const WITH_ARGUMENTS = new Map<string, Check>([
  ["git", gitReads],
  ["date", only(/^(-u ?)?(\+.*|-I\w*)?$/)],
  ["file", without(/^(-\w*[CzZ]|--(comp|unc))/)],
  ["find", without(/^-(exec|ok|delete|fprint|fls)/)],
  ["rg", without(/^(--(pre|hostname-bin|search-zip)|-\w*z)/)],
  ["sort", without(/^(-\w*o|--(o|co))/)],
  ["tree", without(/^-\w*[oR]/)],
  ["uniq", (args) => args.every((arg) => /^-[cdiu]+$/.test(arg))],
  ["test", (args) => args.length === 2 && /^-[defsx]$/.test(args[0] ?? "")],
  [
    "sed",
    ([flag, script = "", ...files]) => flag === "-n" && /^\d+(,(\d+|\$))?p$/.test(script) && without(/^-/)(files),
  ],
  ["node", nodeVersion],
  ["npm", nodeVersion],
  ["python", pythonVersion],
  ["python3", pythonVersion],
]);

export function onlyReads({ words, mayExpandToOption }: SimpleCommand): boolean {
  const [name = "", ...args] = words ?? [];
  return ALWAYS.has(name) || (!mayExpandToOption && (WITH_ARGUMENTS.get(name)?.(args) ?? false));
}
