import { AUTORUN } from "@/server/tools/workspace/autorun";
import type { MayWrite } from "./sandbox-paths";

const WRITE_FAILED = /Read-only file system|EROFS|could not write index|Device or resource busy|EBUSY/;
const LOOKUP_FAILED = /EAI_AGAIN|Temporary failure in name resolution/;
const REPOSITORY_HIDDEN =
  /unable to normalize alternate object path|check \.git\/objects\/info\/alternates|not a git repository: \//;

const PROTECTED_NAMES = AUTORUN.filter((name) => !name.startsWith(".git/"));

type SandboxedRun = { command: string; output: string; mayWrite: MayWrite; isCheckout: boolean };

/** What the model can do about a failure that the sandbox seems to have caused. */
export function adviceOn(run: SandboxedRun): string[] {
  const { output } = run;
  return [
    LOOKUP_FAILED.test(output) &&
      "Only programs that use HTTPS_PROXY can reach hosts. Node's fetch needs NODE_USE_ENV_PROXY=1.",
    REPOSITORY_HIDDEN.test(output) &&
      "This repository depends on another, which the sandbox hides. git can read it once a person lists that one's .git folder under sandbox.read in tiller.yaml.",
    WRITE_FAILED.test(output) && adviceOnWrite(run),
  ].filter((advice) => advice !== false);
}

function adviceOnWrite({ command, output, mayWrite, isCheckout }: SandboxedRun): string | false {
  if (mayWrite === "nothing") return "The workspace was read-only for this command. /tmp is writable.";
  const failures = output.split("\n").filter((line) => WRITE_FAILED.test(line));
  const named = PROTECTED_NAMES.filter((name) => failures.some((line) => line.includes(name)));
  if (named.length > 0)
    return `No sandboxed command can create, change or delete ${named.join(", ")}. If that is needed, ask with unsandboxed.`;
  if (/\.git\/(config|hooks)\b/.test(output)) return "No sandboxed command can change git's configuration or hooks.";
  const mayNeedGit = mayWrite === "files" && !isCheckout && /\bgit\b/.test(`${command} ${output}`);
  return mayNeedGit && ".git was read-only. If the command has to change it, repeat it with write_git: true.";
}
