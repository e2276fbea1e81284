import { inTurn } from "@/test/support/files";
import { background, waitFor } from "@/test/support/processes";
import { ask } from "@/test/support/rig";
import { expect, test, violationsOn } from "./fixtures";

test.use({ setup: { config: () => ({ workspace: "code" }), files: { "code/a.txt": "" } } });

test("the page lists a background process, follows its output, and stops it", async ({ page, app, rig }) => {
  const command = `echo '<b>Listening</b>'; ${waitFor("go")}; echo 'GET / 200'; sleep 7301`;
  const task = await rig.start(inTurn([background(command), ask("Does it look right?")]), { approvals: "auto" });
  await task.question();
  await app.open(task);
  const list = page.getByRole("list", { name: "Background processes" });
  await list.getByRole("button", { name: /^Process 1/ }).press("Enter");
  const output = list.getByRole("region", { name: "Output of process 1" });
  await expect(output).toHaveText("<b>Listening</b>");
  rig.write("code/go", "");
  await expect(output).toContainText("GET / 200");
  expect(await violationsOn(page)).toEqual([]);
  await list.getByRole("button", { name: "Stop process 1" }).click();
  await expect(list).toBeHidden();
  await expect(app.transcript).toContainText(/Background process 1, .* was stopped by you/i);
});
