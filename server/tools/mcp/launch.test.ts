import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import type { McpServerSpec } from "@/server/config/schema";
import { launchFor } from "./launch";

const folder = mkdtempSync(join(tmpdir(), "tiller-launch-"));
const bin = join(folder, "bin");
for (const name of [bin, join(folder, "plugins")]) mkdirSync(name);
for (const name of ["server.js", "server.py", "data.db"]) writeFileSync(join(folder, name), "");
for (const name of ["node", "python3", "uv"]) writeFileSync(join(bin, name), "\x7FELF", { mode: 0o755 });
for (const name of ["npx", "python"]) writeFileSync(join(bin, name), "#!/bin/sh\n", { mode: 0o755 });
symlinkSync("uv", join(bin, "nodejs"));
afterAll(() => rmSync(folder, { recursive: true }));

/** The folder that a server starts in, and then its command line. `~` is the configuration's folder. */
async function launch(line: string, more: Partial<McpServerSpec> = {}): Promise<string> {
  const [command, ...args] = line.split(" ");
  const spec = { command, args, env: {}, headers: {}, runs_in: "auto", timeout_seconds: 1, ...more } as const;
  const started = await launchFor({ spec, folder, PATH: bin }, "/checkout", { staysHome: false });
  return `${started.cwd}: ${[started.command, ...started.args].join(" ")}`.replaceAll(folder, "~");
}

test.each([
  ["node server.js stdio --db=data.db ./new", "node ~/server.js stdio --db=~/data.db ~/new"],
  ["./bin/python3 server.py . ${TASK_FOLDER}/src", "~/bin/python3 ~/server.py ~ /checkout/src"],
])("%s starts in the checkout, with nothing relative", async (line, started) => {
  expect(await launch(line)).toBe(`/checkout: ${started}`);
});

test.each([
  "npx some-server .",
  "uv run server.py",
  "python3 -m server",
  "node --import tsx server.js",
  "node missing.js",
  "node server.js plugins",
  "node server.js --load=absent/plugin.js",
  // A version manager's stand-ins: a script, and a link to another program.
  "python server.py",
  "nodejs server.js",
])("%s stays in the configuration's folder", async (line) => {
  expect(await launch(line)).toBe(`~: ${line}`);
});

test("a variable that loads code keeps a server out of the checkout, and the operator can choose", async () => {
  expect(await launch("node server.js", { env: { NODE_OPTIONS: "--import tsx" } })).toBe("~: node server.js");
  expect(await launch("node server.js", { runs_in: "configuration" })).toBe("~: node server.js");
  expect(await launch("./db-server data.db", { runs_in: "task" })).toBe("/checkout: ~/db-server ~/data.db");
});
