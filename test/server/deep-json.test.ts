import { expect, test } from "vitest";
import type { SearchHit } from "@/server/core/reports";
import { TOKEN } from "@/test/support/process";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

/** As text, since the deepest of these are more than `JSON.stringify` can write. */
const nested = (levels: number, key = "x") => `${`{"${key}":`.repeat(levels)}{}${"}".repeat(levels)}`;

async function start(outputSchema: string): Promise<Response> {
  const body = `{"agent":"worker","prompt":${JSON.stringify(rig.plan([{ text: "{}" }]).prompt)},"outputSchema":${outputSchema}}`;
  return fetch(`${rig.server.url}/api/tasks`, { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, body });
}

test.each([2000, 10_000, 100_000])("an output schema of %i levels is refused as bad input", async (levels) => {
  const response = await start(nested(levels));
  expect(response.status).toBe(400);
  expect(await response.text()).toContain("more than 100 levels");
});

test("an output schema within the limit is taken", async () => {
  expect((await start(nested(90, "items"))).status).toBe(201);
});

test("a subagent's deep schema, or any deep input, costs that call alone", async () => {
  const results = await resultsOf(rig, [
    rig.plan().spawn("sync", { output_schema: nested(10_000) }),
    ["task", `{"description":"Work","subagent_type":"worker","output_schema":${nested(10_000)}}`],
    ["lab__work", `{"gate":"aardvark","more":${nested(20_000)}}`],
    ["report_progress", { message: "The okapi is next." }],
  ]);
  expect(results.map((result) => result.includes("at most 100 levels"))).toEqual([true, true, true, false]);
  expect(await rig.list<SearchHit>("/search?q=okapi")).not.toEqual([]);
});

test("a deep result is sent back", async () => {
  const task = await rig.start([{ text: nested(20_000) }, { text: "{}" }], { outputSchema: { type: "object" } });
  expect((await task.reach("completed")).result).toBe("{}");
  expect((await task.last()).userText).toContain("more than 100 levels");
});
