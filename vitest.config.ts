import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], seconds: number, more: object = {}) => ({
  resolve: { alias: { "@": import.meta.dirname, "tiller-client": `${import.meta.dirname}/clients/typescript/src` } },
  test: { name, include, testTimeout: seconds * 1000, hookTimeout: seconds * 1000, ...more },
});

const ON_POSTGRES =
  "properties messages line-comments control delegation subagents limits reports stream unusual-text mcp-server accounts privacy oidc upgrade".split(
    " ",
  );

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      // A worker runs file after file, which spares a start for each. So a test must undo whatever global it changes.
      project("unit", ["{server,components,test/server}/**/*.test.ts"], 60, { isolate: false }),
      project("integration", ["test/integration/*.test.ts"], 600),
      // The store suite, the property test, and the tests of races and of each kind of query, again on PostgreSQL.
      project("postgres", ["server/store/*.test.ts", `test/server/{${ON_POSTGRES.join()}}.test.ts`], 120, {
        globalSetup: "test/support/postgres.ts",
      }),
      project("agents", ["test/agents/*.test.ts"], 120),
    ],
  },
});
