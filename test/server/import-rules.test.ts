import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");

/** Lints a scratch tree under the project's configuration, and gives the files that break this lint rule. */
async function filesRefusedBy(lintRule: string, files: Record<string, string>): Promise<string[]> {
  const folder = mkdtempSync(join(tmpdir(), "tiller-lint-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const name of ["oxlint.config.ts", "package.json"]) copyFileSync(join(ROOT, name), join(folder, name));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  for (const path of ["server/drivers", "components"]) mkdirSync(join(folder, path), { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const lint = execa({ cwd: folder, preferLocal: true, reject: false, lines: true });
  const { stdout } = await lint`oxlint --format unix ${Object.keys(files)}`;
  return stdout.filter((line) => line.includes(`(${lintRule})`)).map((line) => line.slice(0, line.indexOf(":")));
}

/** One file for each pair of a folder and what a file there imports. */
const filesFor = (kind: string, imports: [folder: string, source: string][]): Record<string, string> =>
  Object.fromEntries(
    imports.map(([folder, source], index) => [`${folder}/${kind}-${index}.ts`, `export { a } from "${source}";`]),
  );

test("the import rules restrict folders that they have never heard of", async () => {
  const allowed = filesFor("allowed", [
    ["server/toy", "@/server/core/events"],
    ["server/toy/inner", "@/server/toy/shared"],
    ["server/drivers/toy", "@/server/tools/tool"],
    ["server/drivers/toy", "@/server/drivers/waiting"],
    ["components/toy", "@/components/ui/button"],
  ]);
  const forbidden = filesFor("forbidden", [
    ["server", "@/server/tasks/ledger"],
    ["server", "./tasks/ledger"],
    ["server/toy", "@/server/tasks/ledger"],
    ["server/toy", "../tasks/ledger"],
    ["server/toy/inner", "../../tasks/ledger"],
    ["server/toy", "better-sqlite3"],
    ["server/drivers/toy", "@/server/drivers/acp/driver"],
    ["server/drivers/toy", "@/server/store/store"],
    ["server/core", "node:fs/promises"],
    ["server/tasks", "@/server/store/generated/sqlite/client"],
    ["components/toy", "@/components/inbox/inbox"],
    ["components/toy", "@/server/config/load"],
    ["components/toy", "node:fs"],
    ["app/toy", "@/server/tasks/ledger"],
  ]);
  const refused = await filesRefusedBy("no-restricted-imports", { ...allowed, ...forbidden });
  expect(new Set(refused)).toEqual(new Set(Object.keys(forbidden)));
});

test("an import cycle is refused, even one of types alone", async () => {
  const files = {
    "server/toy/a.ts": 'import type { B } from "./b"; export type A = { b: B };',
    "server/toy/b.ts": 'import type { A } from "./a"; export type B = { a: A };',
  };
  expect((await filesRefusedBy("no-cycle", files)).toSorted()).toEqual(Object.keys(files));
});
