import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { until } from "@/test/support/gate";
import { ownRig } from "@/test/support/use-rig";

test("a second demo replaces the note that the first one left", async () => {
  const rig = await ownRig({ config: () => ({ permissions: { allow: ["write_file"] } }) });
  const note = ".tiller/demo/audit/dependencies.md";
  rig.write(note, "An earlier note.\n");
  await rig.ok("POST", "/demo");
  await until("the review of dependencies", async () =>
    (await rig.list<Task>("/tasks")).some(({ agent, status }) => agent === "demo-deps" && status === "completed"),
  );
  expect(readFileSync(join(rig.folder, note), "utf8")).toContain("# Dependencies");
});
