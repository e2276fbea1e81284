import { AUTORUN_OUTSIDE_GIT } from "@/server/tools/workspace/autorun";
import type { MayWrite } from "./sandbox-paths";

const WRITE_FAILED = /Read-only file system|EROFS|could not write index|Device or resource busy|EBUSY/;
const LOOKUP_FAILED = /EAI_AGAIN|Temporary failure in name resolution/;
const REPOSITORY_HIDDEN =
  /unable to normalize alternate object path|check \.git\/objects\/info\/alternates|not a git repository: \//;
const KEY_FILE = /(^|[\s/'"])\.env/;
const ACCESS_FAILED = /Permission denied|EACCES|Device or resource busy|EBUSY/;
const GIT_MET_KEY_FILE = /\.env\S*: (unsupported file type|can only add regular files)/;
const MOVE_FAILED = /cannot move .*Device or resource busy|EBUSY.*rename/;
const HOOK_INSTALL_FAILED = /husky - Git hooks failed to install/;
const FOLDER_NOT_EMPTY = /is not (an )?empty|contains files that could conflict/;

/** Some versions of git print nothing when a stash cannot be written. */
const STASHES = /\bgit stash\b(?! (list|show))/;

type SandboxedRun = { command: string; output: string; mayWrite: MayWrite; isCheckout: boolean };

/** What the model can do about a failure that the sandbox seems to have caused. */
export function adviceOn(run: SandboxedRun): string[] {
  const { output, mayWrite, isCheckout } = run;
  return [
    LOOKUP_FAILED.test(output) &&
      "Only programs that use HTTPS_PROXY can reach hosts. Node's fetch needs NODE_USE_ENV_PROXY=1.",
    REPOSITORY_HIDDEN.test(output) &&
      "This repository depends on another, which the sandbox hides. git can read it once a person lists that one's .git folder under sandbox.read in tiller.yaml.",
    HOOK_INSTALL_FAILED.test(output) && "No sandboxed command can install git hooks. Repeat the install with HUSKY=0.",
    linesWith(ACCESS_FAILED, output).some((line) => KEY_FILE.test(line)) &&
      "No sandboxed command can read, change or delete a .env file. Set variables in the command, or ask with unsandboxed.",
    GIT_MET_KEY_FILE.test(output) &&
      "The sandbox hides .env files, so git takes a tracked one for changed. Name the paths that you mean, or end the git command with: -- . ':!.env*' ':!*/.env*'",
    ...(mayWrite === "nothing" ? adviceWhileReadOnly(run) : adviceOnWrites(run)),
    FOLDER_NOT_EMPTY.test(output) &&
      !isCheckout &&
      "While a command runs, the sandbox keeps empty folders such as .vscode at the top of the workspace. If a program needs an empty folder, give it a subfolder.",
  ].filter((advice) => advice !== false);
}

const linesWith = (pattern: RegExp, output: string) => output.split("\n").filter((line) => pattern.test(line));

const adviceWhileReadOnly = ({ command, output }: SandboxedRun) => [
  (WRITE_FAILED.test(output) || STASHES.test(command)) &&
    "The workspace was read-only for this command. /tmp is writable.",
];

function adviceOnWrites({ command, output, mayWrite, isCheckout }: SandboxedRun) {
  const failures = linesWith(WRITE_FAILED, output).filter((line) => !KEY_FILE.test(line));
  const named = AUTORUN_OUTSIDE_GIT.filter((name) => failures.some((line) => line.includes(name)));
  const isOfGitSettings = (line: string) => /\.git\/(config|hooks)\b/.test(line);
  const unexplained = failures.filter(
    (line) => !isOfGitSettings(line) && !MOVE_FAILED.test(line) && !named.some((name) => line.includes(name)),
  );
  const neededGit = STASHES.test(command) || (unexplained.length > 0 && /\bgit\b/.test(`${command} ${output}`));
  return [
    named.length > 0 &&
      `No sandboxed command can create, change or delete ${named.join(", ")}. If that is needed, ask with unsandboxed.`,
    failures.some(isOfGitSettings) && "No sandboxed command can change git's configuration or hooks.",
    named.length === 0 &&
      failures.some((line) => MOVE_FAILED.test(line)) &&
      "No sandboxed command can move a folder that holds a .env file or a repository. Move its other files, or ask with unsandboxed.",
    neededGit &&
      mayWrite === "files" &&
      !isCheckout &&
      ".git was read-only. If the command has to change it, repeat it with write_git: true.",
  ];
}

/** What the model can do about a program that ended with its command, in the sandbox or outside it. */
export function adviceOnEnd(command: string, timedOut: boolean): string[] {
  if (timedOut) return ["Set a longer timeout, or background for a program that keeps running."];
  return /\s&(\s|$)/.test(command) && !/\b(wait|kill|pkill)\b/.test(command)
    ? ["Whatever this command started with & has ended with it. Set background to keep a program running."]
    : [];
}
