import { expect, test } from "vitest";
import type { Proposal } from "@/server/core/questions";
import { settlementOf } from "./settler";

test.each<[Pick<Proposal, "tool" | "subject" | "unsandboxed">, string]>([
  [{ tool: "edit_file", subject: "a.txt" }, "open allow deny"],
  [{ tool: "shell", subject: "make" }, "open allow deny"],
  [{ tool: "shell", subject: "ls" }, "open allow deny"],
  [{ tool: "shell", subject: "make", unsandboxed: true }, "open open deny"],
  [{ tool: "docs__publish" }, "open open open"],
])("an approval of %j from before there were modes is, in ask, auto and read_only: %s", (call, expected) => {
  const proposal = { ...call, format: "json", detail: "" } as const;
  const answers = (["ask", "auto", "read_only"] as const).map(
    (mode) => settlementOf(proposal, mode, { allow: [], deny: [] })?.decision ?? "open",
  );
  expect(answers.join(" ")).toBe(expected);
});
