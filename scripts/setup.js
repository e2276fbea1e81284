// The steps from a fresh clone to a built one. Each is skipped while what it was made from is unchanged.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { run, stop } from "../bin/node.js";
import { PROVIDERS, SCHEMA, schemaFor } from "./schemas.js";

export const root = join(dirname(fileURLToPath(import.meta.url)), "..");

/**
 * Runs a program of the project's, or of the system's, and exits if it fails.
 * @param {string} command
 * @param {string[]} [args]
 * @param {Record<string, string>} [variables]
 */
export async function must(command, args = [], variables = {}) {
  const PATH = [join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1", ...variables };
  const code = await run(command, args, { cwd: root, env, shell: process.platform === "win32" });
  if (code !== 0) process.exit(code);
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesUnder(path) {
  if (!statSync(join(root, path)).isDirectory()) return [path];
  const names = readdirSync(join(root, path)).filter((name) => !name.includes(".test."));
  return names.toSorted().flatMap((name) => filesUnder(`${path}/${name}`));
}

/**
 * @param {{ name: string, from: string[], into: string }} step
 * @param {() => Promise<unknown>} make
 */
async function unlessFresh({ name, from, into }, make) {
  const hash = createHash("sha256");
  for (const file of from.flatMap(filesUnder)) hash.update(file).update(readFileSync(join(root, file)));
  const digest = hash.digest("hex");
  const stamp = join(root, "node_modules", ".cache", "tiller", name);
  if (existsSync(join(root, into)) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(stamp, { force: true });
  await make();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, digest);
}

/** @param {{ folder?: string, alreadyDone?: boolean }} [options] With `alreadyDone`, npm has just installed, and is calling `prepare`. */
export function install({ folder = ".", alreadyDone = false } = {}) {
  const step = {
    name: join("install", folder).replaceAll(/[\\/]/g, "-"),
    from: [join(folder, "package-lock.json")],
    into: `${folder}/node_modules/.package-lock.json`,
  };
  return unlessFresh(step, async () => {
    if (alreadyDone) return;
    console.error("Installing dependencies…");
    // Every add-on ships prebuilt, and Prisma's script would download an engine that Tiller does not use.
    await must("npm", [
      "ci",
      "--prefix",
      folder,
      "--ignore-scripts",
      "--include=dev",
      "--no-audit",
      "--no-fund",
      "--loglevel=error",
    ]);
  });
}

export function generate() {
  const step = { name: "generate", from: [SCHEMA, "package-lock.json"], into: "server/store/generated/postgresql" };
  return unlessFresh(step, async () => {
    rmSync(join(root, "server/store/generated"), { recursive: true, force: true });
    // Beside the schema, since the place of the client is relative to it.
    const file = join(root, "prisma", ".generating.prisma");
    for (const provider of PROVIDERS) {
      writeFileSync(file, schemaFor(readFileSync(join(root, SCHEMA), "utf8"), provider));
      // Generating never runs the schema engine. Naming any file as it stops the download.
      await must("prisma", ["generate", "--no-hints", "--schema", file], {
        PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
      });
    }
    rmSync(file);
  });
}

/** @returns {import("esbuild").BuildOptions} */
export function serverBundle() {
  /** @type {{ dependencies: Record<string, string> }} */
  const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return {
    absWorkingDir: root,
    entryPoints: {
      cli: "server/cli/index.ts",
      "command-runner": "server/tools/shell/command-runner.ts",
      "git-runner": "server/workspace/git/runner.ts",
      "page-converter": "server/tools/web/page-converter.ts",
      "acp-reaper": "server/drivers/acp/reaper.ts",
    },
    outdir: "dist",
    bundle: true,
    splitting: true,
    platform: "node",
    format: "esm",
    target: "node22",
    // Prisma's SQLite adapter is bundled, since the override of its better-sqlite3 would not reach users.
    // So is OpenRouter's provider, whose peer dependency would have users install all of the AI SDK.
    external: Object.keys(dependencies),
  };
}

export function buildClient() {
  const folder = "clients/typescript";
  const from = [`${folder}/src`, `${folder}/tsconfig.json`, "package-lock.json"];
  return unlessFresh({ name: "client", from, into: `${folder}/dist/index.js` }, () => {
    rmSync(join(root, folder, "dist"), { recursive: true, force: true });
    // Types are left to `npm run check`, so that stale ones never stop the build that they are made again from.
    return must("tsc", ["--project", folder, "--noCheck"]);
  });
}

export async function build() {
  await generate();
  await buildClient();
  await unlessFresh(
    {
      name: "server",
      from: ["server", "clients/typescript/src", "scripts/setup.js", "package.json", "package-lock.json"],
      into: "dist/cli.js",
    },
    async () => {
      rmSync(join(root, "dist"), { recursive: true, force: true });
      await (await import("esbuild")).build(serverBundle());
    },
  );
  const from = ["app", "components", "public", "server/core", "next.config.ts", "package-lock.json"];
  await unlessFresh({ name: "dashboard", from, into: ".next/BUILD_ID" }, async () => {
    await must("next", ["build"]);
    const links = join(root, ".next", "node_modules");
    if (existsSync(links) && readdirSync(links).length > 0) {
      stop(`The dashboard imports ${readdirSync(links).join(", ")} through links that a package cannot carry.`);
    }
  });
}
