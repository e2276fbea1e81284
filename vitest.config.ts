import { basename } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const project = (name: string, include: string[], seconds: number, more: object = {}) => ({
  resolve: { alias: { "@": import.meta.dirname, "tiller-client": `${import.meta.dirname}/clients/typescript/src` } },
  test: { name, include, testTimeout: seconds * 1000, hookTimeout: seconds * 1000, ...more },
});

const named = (folder: string, names: string): string[] =>
  names.split(" ").map((name) => `test/${folder}/${name}.test.ts`);

/** CI has no time for these files. */
const onlyWithAll = (files: string[]) => ({ exclude: process.env.TESTS === "all" ? [] : files });

const ALWAYS_ON_POSTGRES =
  "properties messages line-comments control subagents reports spend stream unusual-text upgrade audit unread";

const ALSO_ON_POSTGRES = "delegation limits mcp-server accounts privacy oidc attachments";

/** These take long for their size, the slowest first. */
const SLOW = "fault-points-git fault-points cluster properties folder-properties install recovery soak".split(" ");

function rankOf({ moduleId }: TestSpecification): number {
  const place = SLOW.indexOf(basename(moduleId, ".test.ts"));
  return place < 0 ? SLOW.length : place;
}

/** With no earlier run to go by, Vitest starts with the largest files. One of these would then be left to run alone. */
class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    // oxlint-disable-next-line unicorn/no-array-sort -- This `sort` is the sequencer's, not an array's.
    return (await super.sort(files)).toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}

export default defineConfig({
  test: {
    maxWorkers: 2,
    sequence: { sequencer: SlowestFirst },
    projects: [
      // A worker runs file after file, which spares a start for each. So a test must undo whatever global it changes.
      project("unit", ["{server,components,test/server}/**/*.test.ts"], 60, { isolate: false }),
      project(
        "integration",
        ["test/integration/*.test.ts"],
        600,
        onlyWithAll(named("integration", "gptme-restarts client-install")),
      ),
      // The store suite, the property test, and the tests of races and of each kind of query, again on PostgreSQL.
      project("postgres", ["server/store/*.test.ts", ...named("*", `${ALWAYS_ON_POSTGRES} ${ALSO_ON_POSTGRES}`)], 120, {
        ...onlyWithAll(named("*", ALSO_ON_POSTGRES)),
        globalSetup: "test/support/postgres.ts",
      }),
      project("agents", ["test/agents/*.test.ts"], 120, onlyWithAll(named("agents", "opencode gemini gptme-acp"))),
    ],
  },
});
