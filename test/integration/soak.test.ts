import { expect, test } from "vitest";
import { soak } from "@/test/support/soak";

test("a short soak loses, doubles and reorders nothing", async () => {
  const result = await soak({ tasks: 30, messages: 300, kills: 5, seed: 1 });
  expect(result).toEqual({ acknowledged: 300, kills: 5, lost: 0, doubled: 0, outOfOrder: 0, unfinished: 0 });
});
