import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import type { Page, Question } from "@/server/core/shapes";
import { until } from "@/test/support/gate";
import { ROOT, ServerProcess, TOKEN } from "@/test/support/process";
import { RUNS_ALL } from "@/test/support/thorough";

const sources = {
  async tarball(folder: string) {
    const { stdout } = await execa("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: ROOT });
    return join(folder, stdout.split("\n").at(-1) ?? "");
  },
  // The last commit, so work that is not committed is not tested here.
  git: () => Promise.resolve(`git+file://${ROOT}`),
};

// An install from git builds all of Tiller again.
test.each(RUNS_ALL ? (["tarball", "git"] as const) : (["tarball"] as const))(
  "installed from a %s source, tiller serves the dashboard and runs the demo",
  async (source) => {
    const folder = mkdtempSync(join(tmpdir(), "tiller-install-"));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    const project = join(folder, "project");
    const home = join(folder, "home");
    for (const each of [project, home]) mkdirSync(each);
    writeFileSync(join(project, "package.json"), "{}");
    await execa("npm", ["install", "--no-audit", "--no-fund", await sources[source](folder)], { cwd: project });

    const server = new ServerProcess(home, {}, join(project, "node_modules/.bin/tiller"));
    onTestFinished(async () => void (await server.stop()));
    await server.start();
    const request = (path: string, method = "GET") =>
      fetch(server.url + path, { method, headers: { authorization: `Bearer ${TOKEN}` } });

    const page = await (await request("/")).text();
    const assets = [...page.matchAll(/"(\/_next\/static\/[^"\\]+)"/g)].map(([, path]) => path ?? "");
    expect(assets.length).toBeGreaterThan(2);
    for (const path of [...assets, "/icon.svg"]) expect((await request(path)).status).toBe(200);

    expect((await request("/api/demo", "POST")).status).toBe(201);
    const questions = await until("the demo's two questions", async () => {
      const { items } = (await (await request("/api/questions?status=open")).json()) as Page<Question>;
      return items.length === 2 && items;
    });
    expect(questions.map(({ kind }) => kind).toSorted()).toEqual(["approval", "question"]);
  },
);
