// npm run fixture -- COMMIT [BUILT_CLONE]
// Has a released commit write its fixture, for both databases, into test/fixtures/VERSION.
import { chmodSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import which from "which";
import type { TaskEvent } from "@/server/core/events";
import { acpAgents } from "@/test/support/acp";
import { newDatabase, Postgres } from "@/test/support/postgres";
import { ROOT, ServerProcess, TOKEN } from "@/test/support/process";
import { CASES, STALL_GIT, type Stage } from "@/test/support/releases/cases";
import * as fixtures from "@/test/support/releases/fixture";
import { readFiles } from "@/test/support/releases/snapshot";
import { ScriptedTask, Rig, type RigOptions } from "@/test/support/rig";
import { builtInOwner, invite, join as joinTeam, PASSWORD, Person } from "@/test/support/team";

/** What the API gives besides tasks, messages, questions and events. */
const OTHER_PATHS = ["/me", "/people", "/invitations", "/audit", "/rules", "/tokens", "/search?q=wombat"];

const BACK_OFF_SECONDS = fixtures.DOWNTIME_SECONDS - 60;

/** Each task stores the description of every tool that it has, so these agents have few. */
const OPTIONS: RigOptions = {
  config: (base_url) => ({
    workspace: "repo",
    providers: {
      test: { type: "openai-compatible", base_url },
      anthropic: { type: "anthropic", base_url, context_window: 10_000 },
    },
  }),
  worker: {
    tools: ["lab__work", "lab__deploy", "write_file"],
    can_delegate: false,
    retry_initial_delay: BACK_OFF_SECONDS,
    retry_max_delay: BACK_OFF_SECONDS,
    retry_jitter: false,
  },
  agents: [{ name: "delegator", tools: ["lab__work", "lab__deploy", "write_file"] }],
  moreAgents: acpAgents({ acp: ["loads"] }),
  files: {
    ".tiller/host": "fixture-host",
    "repo/committed.txt": "Committed.\n",
    "bin/git": `#!/bin/sh
      [ -e "$HOME/${STALL_GIT}" ] || exec "${which.sync("git")}" "$@"
      echo stalled >> "$HOME/${STALL_GIT}"
      while kill -0 $PPID; do sleep 0.1; done`,
  },
};

type Release = { folder: string; commit: string; version: string };

async function withRig(release: Release, postgres: Postgres | null, work: (rig: Rig) => Promise<void>): Promise<void> {
  const rig = new Rig(OPTIONS);
  rig.server = new ServerProcess(rig.folder, {}, join(release.folder, "bin/tiller.js"));
  if (postgres) rig.server.env.TILLER_DATABASE_URL = await newDatabase(postgres.url);
  await work(rig).finally(() => rig.close());
}

async function makeTeam(rig: Rig) {
  const owner = new Person(rig, "Owner");
  await owner.ok("POST", "/login", { token: TOKEN });
  await owner.ok("PATCH", "/me", { name: owner.name, email: owner.email });
  await owner.ok("POST", "/me/password", { password: PASSWORD });
  const operator = await joinTeam(rig, "Operator", "operator");
  const viewer = await joinTeam(rig, "Viewer", "viewer");
  const credentials = {
    password: PASSWORD,
    emails: { owner: owner.email, operator: operator.email, viewer: viewer.email },
    cookie: operator.headers.cookie ?? "",
    token: (await owner.ok<{ token: string }>("POST", "/tokens", { name: "Script" })).token,
    invitation: await invite(rig, "operator"),
  };
  return { operator, credentials };
}

async function arrangeAndKill({ commit, version }: Release, rig: Rig): Promise<void> {
  await rig.configure();
  chmodSync(join(rig.folder, "bin/git"), 0o755);
  rig.server.env.PATH = [join(rig.folder, "bin"), process.env.PATH].join(delimiter);
  fixtures.git(rig, "init", "--quiet", "--template=", "--initial-branch=main");
  fixtures.git(rig, "add", "--all");
  fixtures.git(rig, "commit", "--quiet", "--message", "Start");
  await rig.server.start();

  const { operator, credentials } = await makeTeam(rig);
  for (const [id, each] of Object.entries(CASES)) {
    const task = new ScriptedTask(rig, id);
    const start: Stage["start"] = async (script, fields, by = builtInOwner(rig)) => {
      rig.model.script(id, script);
      await by.ok("POST", "/tasks", { id, agent: "worker", prompt: task.prompt, ...fields });
    };
    await each.arrange({ rig, task, operator, start });
  }

  const beforeKill: fixtures.Fixture["beforeKill"] = { ...(await fixtures.observe(rig)), events: {}, replies: {} };
  const paths = [...OTHER_PATHS];
  for (const id of Object.keys(beforeKill.tasks)) {
    const events = await rig.list<TaskEvent>(`/tasks/${id}/events`);
    beforeKill.events[id] = events;
    for (const { seq } of events.filter((event) => "cut" in event)) paths.push(`/tasks/${id}/outputs/${seq}`);
  }
  for (const path of paths) beforeKill.replies[path] = await rig.ok("GET", path);
  await rig.server.stop("SIGKILL");
  rig.supervise();

  const killedAt = new Date().toISOString();
  await fixtures.saveInstallation(version, rig, { commit, killedAt, credentials, files: readFiles(rig), beforeKill });
}

async function recordCarryingOn({ version }: Release, rig: Rig): Promise<void> {
  const fixture = await fixtures.restore(version, rig);
  await rig.server.start();
  await fixtures.saveCarriedOn(version, rig, await fixtures.carryOn(rig, fixture));
}

async function buildInScratchClone(commit: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "tiller-release-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const run = execa({ cwd: folder, stdio: "inherit" });
  await run`git clone --quiet --no-checkout ${ROOT} .`;
  await run`git checkout --quiet --detach ${commit}`;
  await run`npm run build`;
  return folder;
}

const commitOf = async (cwd: string, name: string) =>
  (await execa({ cwd })`git rev-parse ${`${name}^{commit}`}`).stdout;

const [name, builtClone] = process.argv.slice(2);
if (!name) throw new Error("Name the released commit: npm run fixture -- COMMIT [BUILT_CLONE]");
const commit = await commitOf(ROOT, name);
const folder = builtClone ? resolve(builtClone) : await buildInScratchClone(commit);
if ((await commitOf(folder, "HEAD")) !== commit) throw new Error(`${folder} is not at the commit ${name}.`);
const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as { version: string };
const release = { folder, commit, version };

const postgres = await new Postgres().open();
try {
  for (const database of [null, postgres]) {
    await withRig(release, database, (rig) => arrangeAndKill(release, rig));
    await withRig(release, database, (rig) => recordCarryingOn(release, rig));
  }
} finally {
  await postgres.close();
}
console.log(`Wrote test/fixtures/${version}.`);
