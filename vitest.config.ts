import { defineConfig } from "vitest/config";

const project = (name: string, include: string[], seconds: number) => ({
  resolve: { alias: { "@": import.meta.dirname } },
  test: { name, include, testTimeout: seconds * 1000, hookTimeout: seconds * 1000 },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      project("unit", ["{server,components,test/server}/**/*.test.ts"], 60),
      project("integration", ["test/integration/*.test.ts"], 600),
      project("agents", ["test/agents/*.test.ts"], 120),
    ],
  },
});
