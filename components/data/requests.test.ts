import { expect, expectTypeOf, test } from "vitest";
import type { Task } from "@/server/core/shapes";
import { prepare, resultOf, type ReplyOf } from "./requests";

test("a request's parameters and query are escaped, and what is undefined is left out", () => {
  const query = { root: "a&b", status: undefined, cursor: 3 };
  expect(prepare("GET /tasks", { query }).url).toBe("/api/tasks?root=a%26b&cursor=3");
  expect(
    prepare("PATCH /tasks/:id/messages/:message", { params: { id: "a/b", message: "m" }, body: { when: "now" } }),
  ).toEqual({
    url: "/api/tasks/a%2Fb/messages/m",
    method: "PATCH",
    body: '{"when":"now"}',
  });
});

test("a refusal is a result, and a proxy's own error is never taken for one", async () => {
  const refusal = { error: { code: "not_found", message: "There is no task a." } };
  expect(await resultOf(Response.json(refusal, { status: 404 }))).toEqual(refusal);
  await expect(resultOf(Response.json({ message: "Bad gateway" }, { status: 502 }))).rejects.toThrow("502");
});

// The type check is what runs this test.
test("a request that the table of routes does not allow does not compile", () => {
  expectTypeOf<ReplyOf<"GET /tasks/:id">>().toEqualTypeOf<Task>();
  // @ts-expect-error -- there is no such path
  prepare("GET /task/:id", { params: { id: "a" } });
  // @ts-expect-error -- the path needs an id
  prepare("GET /tasks/:id");
  // @ts-expect-error -- the body needs a prompt
  prepare("POST /tasks", { body: { agent: "worker" } });
  // @ts-expect-error -- the query needs its words
  prepare("GET /search", { query: {} });
});
