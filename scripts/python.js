// The tools and libraries that the Python client is checked and tested with.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cacheFor, makeVenv, unlessInstalled, venvBin } from "./cache.js";
import { must, root } from "./setup.js";

export const pythonClient = join(root, "clients", "python");

const requirements = join(pythonClient, "requirements-dev.txt");
const cache = cacheFor("python", readFileSync(requirements, "utf8"));

export const python = join(venvBin(cache), "python");

/** The pinned packages as files, from which a test fills a fresh environment. */
export const wheels = join(cache, "wheels");

/** What lets a program import the client from its source, and leave nothing there. */
export const fromSource = { PYTHONPATH: join(pythonClient, "src"), PYTHONDONTWRITEBYTECODE: "1" };

/** @param {string[]} args */
const runModule = (...args) => must(python, ["-m", ...args], fromSource);

export const ensurePython = () =>
  unlessInstalled("the Python client's tools", cache, async () => {
    await makeVenv(cache);
    const pinned = ["--quiet", "--disable-pip-version-check", "--requirement", requirements];
    await runModule("pip", "download", "--dest", wheels, ...pinned);
    await runModule("pip", "install", "--no-index", "--find-links", wheels, ...pinned);
  });

export async function formatPython() {
  await ensurePython();
  await runModule("ruff", "format", "--no-cache", pythonClient);
}

export async function checkPython() {
  await ensurePython();
  await runModule("ruff", "format", "--no-cache", "--check", pythonClient);
  await runModule("ruff", "check", "--no-cache", pythonClient);
  const settings = ["--config-file", join(pythonClient, "pyproject.toml"), "--cache-dir", join(cache, "mypy")];
  await runModule("mypy", ...settings, ...["src", "tests", "examples"].map((folder) => join(pythonClient, folder)));
}

export async function testPython() {
  await ensurePython();
  await runModule("pytest", "--quiet", "-p", "no:cacheprovider", join(pythonClient, "tests"));
}
