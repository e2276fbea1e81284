// Every npm script comes through here, so that each works in a fresh clone and on an older Node.
import { join } from "node:path";
import { ensureNode, run, stop } from "../bin/node.js";
import { ensureAgents, loopbackOnly } from "./agents.js";
import { ensureChromium, ensurePostgres, ensurePrograms } from "./programs.js";
import { checkPython, ensurePython, formatPython, testPython } from "./python.js";
import { build, buildClient, generate, install, must, root, serverBundle } from "./setup.js";

await ensureNode();
const [name = "", ...args] = process.argv.slice(2);
const tiller = join(root, "bin", "tiller.js");

/** The tests start hundreds of Node processes, which share their compiled code through this. */
const compileCache = { NODE_COMPILE_CACHE: join(root, "node_modules", ".cache", "tiller", "compiled") };

/** @type {Record<string, string>} Without these, each command of an agent's would wait for approval. */
const SANDBOX = process.platform === "linux" ? { bwrap: "bubblewrap", socat: "socat", nsenter: "util-linux" } : {};

/** @type {Record<string, () => Promise<unknown>>} */
const scripts = {
  prepare: build,
  build,
  "build:client": buildClient,
  async "client-types"() {
    await build();
    await must("vitest", ["run", "--project", "unit", "client-types", "--update"]);
  },
  async start() {
    await build();
    process.exitCode = await run(process.execPath, [tiller, "serve", ...args]);
  },
  async dev() {
    await generate();
    // Next reloads the dashboard by itself. A change to the server rebuilds its bundle, which restarts it.
    const bundler = await (await import("esbuild")).context({ ...serverBundle(), outdir: ".dev", splitting: false });
    await bundler.rebuild();
    await bundler.watch();
    process.exitCode = await run(process.execPath, [
      "--watch-path=.dev",
      "--watch-preserve-output",
      ".dev/cli.js",
      "serve",
      "--dev",
      ...args,
    ]);
    await bundler.dispose();
  },
  async check() {
    await generate();
    await must("oxfmt", ["--check"]);
    await must("oxlint", ["--type-aware", "--deny-warnings"]);
    await must("tsc");
    await must("tsc", ["--project", "clients/typescript", "--noEmit"]);
    await checkPython();
  },
  async format() {
    await must("oxfmt");
    await formatPython();
  },
  async test() {
    await build();
    await ensurePrograms({ "git-lfs": "git-lfs", ...SANDBOX });
    const TILLER_CHROMIUM = await ensureChromium();
    // More workers than cores, since these tests spend much of their time waiting for a server.
    await must("vitest", ["run", "--project", "unit", "--maxWorkers", "3"], compileCache);
    await must("playwright", ["test", "--project", "main"], { ...compileCache, TILLER_CHROMIUM });
  },
  async "test:integration"() {
    await build();
    await ensurePrograms(
      process.platform === "linux"
        ? {
            ...SANDBOX,
            curl: "curl",
            prlimit: "util-linux",
            "/usr/sbin/nginx": "nginx",
            openssl: "openssl",
          }
        : {},
    );
    await ensurePrograms({ "git-lfs": "git-lfs" });
    // A filter may match files of only one project.
    const filters = args.length > 0 ? ["--passWithNoTests", ...args] : [];
    await (args.length > 0 ? ensurePython() : testPython());
    await ensurePostgres();
    for (const project of ["integration", "postgres"])
      await must("vitest", ["run", "--project", project, "--maxWorkers", "3", ...filters], compileCache);
    const TILLER_CHROMIUM = await ensureChromium();
    const browserTests = ["test", "--project", "integration", "--pass-with-no-tests", ...args];
    await must("playwright", browserTests, { ...compileCache, TILLER_CHROMIUM });
    const isolated = await loopbackOnly();
    await ensureAgents();
    await must("unshare", [...isolated, "vitest", "run", "--project", "agents", ...filters]);
  },
  async bench() {
    await build();
    await install({ folder: "bench/peers" });
    await must("tsx", ["bench/main.ts", ...args], { TILLER_CHROMIUM: await ensureChromium() });
  },
  async soak() {
    await build();
    await must("tsx", ["test/long/soak.ts", ...args]);
  },
  async mutants() {
    await build();
    await must("tsx", ["test/long/mutants.ts", ...args], { TESTS: "all", TILLER_CHROMIUM: await ensureChromium() });
  },
  async fixture() {
    await ensurePrograms({ sqlite3: "sqlite3" });
    await ensurePostgres();
    await must("tsx", ["test/long/make-fixture.ts", ...args]);
  },
  migration: () => must("node", ["--no-warnings", "scripts/write-migration.js", ...args]),
};

const script = scripts[name] ?? stop(`There is no script "${name}".`);
await install({ alreadyDone: name === "prepare" });
await script();
