import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { edit, write } from "@/test/support/files";
import { Gate } from "@/test/support/gate";
import type { ScriptedCall } from "@/test/support/model";
import type { Rig } from "@/test/support/rig";
import { expect, test, violationsOn } from "./fixtures";

test.use({
  setup: {
    config: () => ({ workspace: "project", permissions: { allow: ["shell", "write_file", "edit_file"] } }),
    files: { "project/README.md": "A project.\n" },
  },
});

const shell = (command: string): ScriptedCall => ["shell", { command }];

const numbered = (count: number, name = "value") =>
  Array.from({ length: count }, (_, index) => `export const ${name}${index + 1} = sum("a", ${index + 1});\n`).join("");

function commit(rig: Rig, files: Record<string, string | Uint8Array>): void {
  for (const [path, content] of Object.entries(files)) rig.write(join("project", path), content);
  const script =
    "git init -qb main && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Start";
  execFileSync("sh", ["-c", script], {
    cwd: join(rig.folder, "project"),
    env: { PATH: process.env.PATH, NODE_ENV: "test" },
  });
}

function partsOf(page: Page) {
  const tab = page.getByRole("region", { name: "Changes", exact: true });
  const header = (path: string) => tab.getByRole("group", { name: path, exact: true });
  return {
    tab,
    header,
    rows: tab.getByRole("treeitem"),
    current: tab.getByRole("treeitem", { selected: true }),
    line: (text: string | RegExp) => tab.locator("[data-line]").filter({ hasText: text }),
    viewed: (path: string) => header(path).getByRole("button", { name: "Viewed" }),
  };
}

test("a person reviews a live task's changes, and then only what is new", async ({ app, rig, page }) => {
  commit(rig, { "src/long.ts": numbered(60), "src/short.ts": "let total = 1;\n" });
  const first = new Gate();
  const second = new Gate();
  const task = await rig.start([
    { gate: first, calls: [edit("src/long.ts", '"a", 30)', '"b", 30)'), write("notes.ts", numbered(200, "note"))] },
    { calls: [shell("echo 'let total = 2;' > src/short.ts")] },
    {
      gate: second,
      calls: [write("notes.ts", numbered(40, "early") + numbered(200, "note")), write("a/new.ts", "1\n")],
    },
  ]);
  const { tab, header, rows, current, line, viewed } = partsOf(page);
  await app.open(task);
  await page.keyboard.press("d");
  await expect(tab).toContainText("No changes yet");
  await expect(page).toHaveURL(/\?tab=changes$/);

  first.open();
  await second.reached;
  await expect(page.getByRole("link", { name: "Changes 3" })).toBeVisible();
  await expect(rows).toHaveText(["src", /long.ts.*\+1 −1/, /short.ts/, /notes.ts.*\+200 −0/]);
  await expect(header("src/short.ts")).toContainText("Changed by a command in step 2");
  await expect(line("value30").last().getByText("export")).toHaveCSS("color", "rgb(42, 82, 201)");

  await test.step("unchanged lines expand, by keyboard too", async () => {
    await expect(line("value3 =")).toHaveCount(0);
    await tab.getByRole("button", { name: "Show the unchanged lines that come before" }).first().press("Enter");
    await expect(line("value3 =")).toBeVisible();
    await page.keyboard.press("s");
    await expect(line("value3 =")).toHaveCount(2);
    await page.keyboard.press("s");
  });

  await test.step("marking a file moves on to the next", async () => {
    await page.keyboard.press("V");
    await expect(current).toContainText("short.ts");
    await page.keyboard.press("V");
    await expect(current).toContainText("notes.ts");
    await page.keyboard.press("V");
    await expect(tab).toContainText("3/3 viewed");
    await page.keyboard.press("Z");
  });

  await test.step("new work above the reader does not move the line that they read", async () => {
    await expect(line("note1 =")).toBeVisible();
    await tab.getByRole("region", { name: "Diff" }).evaluate((scroller) => scroller.scrollBy(0, 1500));
    await expect(line("note100 =")).toBeInViewport();
    const before = await line("note100 =").boundingBox();
    second.open();
    await expect(line("note100 =")).toHaveAttribute("data-line", "140");
    await expect.poll(() => line("note100 =").boundingBox()).toEqual(before);
    await expect(viewed("notes.ts")).toHaveAttribute("aria-pressed", "false");

    await header("notes.ts").getByRole("link", { name: "Step 3" }).click();
    await expect(page).toHaveURL(/\?step=3$/);
    await page.goBack();
    await expect.poll(async () => (await line("note100 =").boundingBox())?.y).toBe(before?.y);
  });

  await page.keyboard.press("ControlOrMeta+f");
  await page.keyboard.type("note199 =");
  await expect(line("note199 =")).toBeInViewport();

  await page.reload();
  await expect(tab).toContainText("2/4 viewed");
  await app.button("All changes").click();
  await app.button("Since your last review, step 2").click();
  await expect(rows).toHaveText(["a", /new.ts/, /notes.ts.*\+40 −0/]);
  await page.keyboard.press("S");
  await tab.getByLabel("From step").fill("2");
  await tab.getByLabel("To step").fill("2");
  await page.keyboard.press("Enter");
  await expect(rows).toHaveText(["src", /short.ts/]);
});

test("every kind of change shows, under the subagent that made it, on a phone too", async ({ app, rig, page }) => {
  const icon = (size: number) => readFileSync(join("public", `icon-${size}.png`));
  commit(rig, { "a.png": icon(192), "next.png": icon(512), "b.txt": "one\ntwo\n", "c.sh": "true\n", d: "text\n" });
  const child = rig.plan([
    {
      calls: [
        shell(
          String.raw`mv next.png z.png; cp z.png a.png; printf 'one\r\ntwo\r\n' > b.txt; chmod +x c.sh; ln -sf b.txt d
          : > e.txt; printf 'a\0b' > f.bin; printf 'safe\342\200\256<b>text\n' > g.js; echo locked > h.lock
          seq 200000 > i.txt; git init -q nested; echo 1 > nested/file`,
        ),
      ],
    },
  ]);
  const parent = await rig.start([{ calls: [child.spawn("sync", { isolation: "worktree" })] }]);
  await parent.reach("completed");
  const { tab, rows, line } = partsOf(page);
  await app.open(await parent.path("?tab=changes"));
  await expect(tab).toContainText("No changes of its own");
  await tab.getByRole("link", { name: new RegExp(`${child.key}.*Ready to merge`) }).click();

  await expect(tab.getByRole("img", { name: "a.png, before" })).toHaveJSProperty("naturalWidth", 192);
  await expect(tab.getByRole("img", { name: "a.png, after" })).toHaveJSProperty("naturalWidth", 512);
  await rows.filter({ hasText: "b.txt" }).click();
  await expect(line("one⟨CR⟩")).toBeVisible();
  for (const fact of [
    "Only line endings changed, to CRLF.",
    "Made executable.",
    "Was a file, and is now a symbolic link.",
    "The file is empty.",
    "A binary file of 3 B.",
  ])
    await expect(tab).toContainText(fact);
  await expect(line("safe⟨U+202E⟩<b>text")).toBeVisible();
  await expect(tab.getByRole("region", { name: "Not covered" })).toContainText("nested");
  expect(await violationsOn(page)).toEqual([]);

  await page.setViewportSize({ width: 390, height: 844 });
  await tab.getByRole("button", { name: /^\d+ files/ }).click();
  await rows.filter({ hasText: "h.lock" }).click();
  await expect(tab).toContainText(/This is a lock file.*This diff is large.*Renamed from next.png/s);
  await app.button("Show the diff").first().click();
  await expect(line("locked")).toBeVisible();

  await page.keyboard.press("F");
  await page.keyboard.type("NEXT");
  await expect(rows).toHaveText([/z.png/]);
});
