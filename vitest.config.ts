import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], seconds: number, more: object = {}) => ({
  resolve: { alias: { "@": import.meta.dirname, "tiller-client": `${import.meta.dirname}/clients/typescript/src` } },
  test: { name, include, testTimeout: seconds * 1000, hookTimeout: seconds * 1000, ...more },
});

const named = (folder: string, names: string): string[] =>
  names.split(" ").map((name) => `test/${folder}/${name}.test.ts`);

/** CI has no time for these files. */
const onlyWithAll = (files: string[]) => ({ exclude: process.env.TESTS === "all" ? [] : files });

const ALWAYS_ON_POSTGRES = "properties messages line-comments control subagents reports stream unusual-text upgrade";

const ALSO_ON_POSTGRES = "delegation limits mcp-server accounts privacy oidc attachments";

export default defineConfig({
  test: {
    maxWorkers: 2,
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
