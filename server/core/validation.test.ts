import { expect, test } from "vitest";
import { z } from "zod";
import { Batch } from "./attach";
import { Broadcast, NewTask, OverviewQuery, PageQuery, parse, PushAddress, StreamQuery, TaskEdit } from "./inputs";
import { NewInvitation, NewToken, Reset } from "./team";

const task = (fields: object) => ({ prompt: "Go.", ...fields });

test.each<[z.ZodType, unknown, string]>([
  [NewToken, { name: "x".repeat(33) }, "name: must have at most 32 characters"],
  [NewToken, { name: "  " }, "name: must not be empty"],
  [NewToken, {}, "name: is required"],
  [NewToken, { name: 7 }, "name: must be text"],
  [NewToken, { name: "a", scope: "all" }, 'scope: must be "api", "attach" or "mcp"'],
  [NewToken, { name: "a", one: 1, two: 2 }, '"one" and "two" are not known fields'],
  [NewToken, [], "The input must be a set of named fields"],
  [Reset, { token: "t", password: "x".repeat(129) }, "password: must have at most 128 characters"],
  [NewInvitation, { role: "viewer", hours: 721 }, "hours: must be at most 720"],
  [NewTask, task({ limits: { maxSteps: 0 } }), "limits.maxSteps: must be more than 0"],
  [NewTask, task({ limits: { maxSteps: 1.5 } }), "limits.maxSteps: must be a whole number"],
  [NewTask, task({ limits: { maxStep: 1 } }), 'limits: "maxStep" is not a known field'],
  [NewTask, task({ priority: -101 }), "priority: must be at least -100"],
  [NewTask, task({ private: "yes" }), "private: must be true or false"],
  [NewTask, task({ isolation: "none" }), 'isolation: must be "worktree"'],
  [Broadcast, { text: "a", taskIds: Array(1001).fill("a") }, "taskIds: must have at most 1,000 items"],
  [PageQuery, { cursor: "next" }, "cursor: must be a number"],
  [OverviewQuery, { archived: "perhaps" }, "archived: must be true or false"],
  [StreamQuery, { since: "today" }, "since: must be a time in UTC, such as 2030-01-31T12:00:00.000Z"],
  [PushAddress, { endpoint: "here" }, "endpoint: must be a whole address, such as https://example.com"],
  [
    z.object({ size: z.union([z.number(), z.boolean()]) }),
    { size: "" },
    "size: must be a number or must be true or false",
  ],
])("a refusal names the field and the limit in plain words: case %#", (schema, input, message) => {
  expect(parse(schema, input).error?.message).toBe(message);
});

test("a refusal names the choices of a type, and the limit of a key", () => {
  const batch = { stream: "s", number: 1, reports: [{ type: "song" }] };
  expect(parse(Batch, batch).error?.message).toMatch(/^reports\[0\]\.type: must be "text", "reasoning", "done"/);
  expect(parse(TaskEdit, { agentOptions: { ["k".repeat(201)]: "v" } }).error?.message).toMatch(
    /: its name must have at most 200 characters$/,
  );
});

test("a refusal lists its fields apart, for a form to name in its own words", () => {
  expect(parse(NewTask, { limits: { maxSteps: 0 } }).error?.fields).toEqual([
    { path: "prompt", message: "is required" },
    { path: "limits.maxSteps", message: "must be more than 0" },
  ]);
});
