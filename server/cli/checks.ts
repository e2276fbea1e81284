import { accessSync, constants, existsSync, mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { describePresets } from "@/server/config/acp";
import { processSources } from "@/server/config/process";
import { isReady, locateModel } from "@/server/config/providers";
import { Settings } from "@/server/config/settings";
import { errorText } from "@/server/core/refusal";
import { Shell } from "@/server/tools/shell/shell";
import { FileAccess } from "@/server/tools/workspace/file-access";
import { findGit, OLDEST_GIT } from "@/server/workspace/git/version";
import { connect } from "./connect";
import { findLocalServer } from "./local-server";
import { loadSettings } from "./settings";

type Verdict = { status: "ok" | "note" | "fault"; text: string; fix?: string };

export type Finding = Verdict & { check: string };

const ok = (text: string): Verdict => ({ status: "ok", text });
const note = (text: string, fix: string): Verdict => ({ status: "note", text, fix });
const fault = (text: string, fix: string): Verdict => ({ status: "fault", text, fix });

export async function examine({ data, config }: { data: string; config?: string }): Promise<Finding[]> {
  // The launcher refuses a Node that is too old, before this runs.
  const verdicts: Record<string, Verdict | Verdict[]> = { Node: ok(process.versions.node) };
  const settings = await load(config);
  if (settings instanceof Settings) {
    const { file } = settings.config;
    verdicts.Configuration = ok(existsSync(file) ? file : 'The defaults. "tiller init" writes a file.');
    verdicts.Keys = checkKeys(settings);
    verdicts.Agents = checkAgents(settings);
    verdicts.Git = await checkGit(settings);
    verdicts.Sandbox = await checkSandbox(settings);
  } else verdicts.Configuration = settings;
  verdicts["Data folder"] = checkData(resolve(data));
  verdicts.Server = await checkServer();
  return Object.entries(verdicts).flatMap(([check, found]) => [found].flat().map((each) => ({ check, ...each })));
}

async function load(configFile: string | undefined): Promise<Settings | Verdict> {
  try {
    return await loadSettings({ configFile });
  } catch (error) {
    return fault(errorText(error), "Correct that, and run this again to check keys, agents, git and the sandbox.");
  }
}

function checkKeys({ config: { providers, defaultModel, envFile } }: Settings): Verdict {
  const where = `in the environment or in ${envFile}.`;
  if (!defaultModel) {
    const variables = providers.flatMap((provider) => (isReady(provider) ? [] : (provider.keyVariable ?? [])));
    return note(
      "There is no default model.",
      `Set default_model in tiller.yaml, or one of ${variables.join(", ")} ${where}`,
    );
  }
  const located = locateModel(providers, defaultModel);
  if (typeof located !== "string" && !isReady(located.provider))
    return fault(`The default model, ${defaultModel}, has no key.`, `Set ${located.provider.keyVariable} ${where}`);
  const ready = providers.filter(isReady).map(({ name }) => name);
  return ok(`Ready: ${ready.join(", ")}. The default model is ${defaultModel}.`);
}

function checkAgents(settings: Settings): Verdict[] {
  const { workspaces, childEnv } = settings.config;
  const rosters = workspaces.map((workspace) => settings.roster(workspace));
  const names = new Set(rosters.flatMap(({ entries }) => entries.map(({ agent }) => agent.name)));
  const problems = new Map(rosters.flatMap((roster) => roster.problems).map((each) => [each.file + each.text, each]));
  const missing = describePresets(childEnv.PATH).filter(({ found }) => !found);
  return [
    ok([...names].join(", ")),
    ...problems
      .values()
      .map(({ file, text, broken }) =>
        broken ? fault(text, `Correct ${file}.`) : note(text, `Nothing has to change in ${file}.`),
      ),
    ...(missing.length > 0
      ? [
          note(
            "Some coding agents are not found. To use one, install it:",
            missing.map(({ title, detail }) => `${title}: ${detail}`).join("\n"),
          ),
        ]
      : []),
  ];
}

async function checkGit({ config }: Settings): Promise<Verdict> {
  const git = await findGit(config.childEnv);
  const fix = `Install git ${OLDEST_GIT} or later.`;
  if (!git) return note("It is not found, so no changes can be shown, and no task can have a checkout.", fix);
  return git.canMerge ? ok(git.version) : note(`${git.version} is too old to merge a task's work.`, fix);
}

/** Runs a command in it, as the server does before it relies on it. */
async function checkSandbox(settings: Settings): Promise<Verdict> {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "tiller-doctor-")));
  const shell = new Shell(join(import.meta.dirname, "command-runner.js"), new FileAccess(scratch, settings), settings);
  try {
    const why = await shell.unavailableBecause();
    const fix =
      process.platform === "linux"
        ? "Until it works, every command needs approval. Install bubblewrap, socat and util-linux, and allow user namespaces."
        : "Every command needs approval here. For a sandbox, run Tiller in a Linux virtual machine.";
    return why === null ? ok("A command ran in it.") : note(why, fix);
  } finally {
    await shell.close();
    rmSync(scratch, { recursive: true, force: true });
  }
}

function checkData(folder: string): Verdict {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const fix = "Correct that, or name another folder with --data.";
  const stats = statSync(nearest);
  if (!stats.isDirectory()) return fault(`${nearest} is not a folder.`, fix);
  try {
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch {
    return fault(`${nearest} cannot be written.`, fix);
  }
  if (nearest !== folder) return ok(`${folder} will be made at the first start.`);
  const isShared = process.platform !== "win32" && (stats.mode & 0o077) !== 0;
  return isShared ? note(`Other users can open ${folder}.`, `Run: chmod 700 ${folder}`) : ok(folder);
}

async function checkServer(): Promise<Verdict> {
  const isNamed = Boolean(processSources().env.TILLER_URL);
  if (!isNamed && !findLocalServer()?.isRunning)
    return note("None serves this folder.", "Start one with: tiller serve");
  try {
    const tiller = connect();
    await tiller.call("getSetup");
    return ok(tiller.url);
  } catch (error) {
    return fault(errorText(error), isNamed ? "Check TILLER_URL and TILLER_TOKEN." : "Start the server again.");
  }
}
