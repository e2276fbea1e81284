import { readdirSync } from "node:fs";
import { defineConfig, type OxlintOverride } from "oxlint";

// The import rules. Each folder under server/, server/drivers/ and components/ is a module, and a module may import
// only its own files, server/core and what is granted here. A new folder is therefore restricted from its first day.
// A grant names a file or a folder.

const foldersIn = (parent: string): string[] =>
  readdirSync(`${import.meta.dirname}/${parent}`, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => `${parent}/${entry.name}`);

const server = (...paths: string[]): string[] => paths.map((path) => `server/${path}`);
const components = (...paths: string[]): string[] => paths.map((path) => `components/${path}`);

/** What a driver may import: no other driver, but the shared files that lie directly in server/drivers. */
const DRIVER_GRANTS = [...server("config", "tools", "drivers/*"), "package.json"];

/** What a feature of the dashboard may import. Features do not import each other. */
const FEATURE_GRANTS = [
  ...components("ui", "data", "markdown", "navigation", "commands"),
  ...components("comments", "rewinds", "attachments", "mentions"),
];

const GRANTS: Record<string, string[]> = {
  "server/auth": server("config/load", "live/bus", "store/audit", "store/auth-tables", "store/people"),
  "server/tasks": server("store", "live"),
  "server/approvals": server("config", "tasks", "live/bus", "live/wait-for"),
  "server/runner": server("tasks", "live", "store/outage"),
  "server/cluster": server("runner", "tasks", "live", "store/postgres"),
  "server/notify": server("config", "live", "store/subscriptions"),
  "server/reports": server("store", "live", "drivers/model/history"),
  "server/rewinds": server("tasks", "live/bus", "live/wait-for", "drivers/model/history"),
  "server/tools": server("config"),
  "server/workspace": server(
    "config",
    "tasks",
    "live/bus",
    "tools/abortable",
    "tools/shell",
    "tools/workspace/autorun",
    "tools/workspace/disk",
    "tools/workspace/file-access",
  ),
  "server/setup": server("config", "demo/agents", "tools/workspace/disk", "tools/workspace/file-access"),
  "server/drivers": DRIVER_GRANTS,
  "server/demo": server("config", "drivers"),
  "server/transport": [
    ...server("auth", "tasks", "live", "reports", "rewinds", "notify", "demo", "installation", "store/store"),
    ...server("drivers", "setup", "tools/output-schema"),
    "package.json",
  ],
  "server/cli": [
    ...server(
      "main",
      "config",
      "store/backup",
      "store/move",
      "tools/built-in",
      "tools/shell/shell",
      "tools/workspace/file-access",
      "workspace/backup",
      "workspace/git/version",
    ),
    "package.json",
  ],
  "server/installation.ts": server("config", "drivers", "demo"),
  "server/engine.ts": ["server"],
  "server/main.ts": ["server"],
  "components/ui": [],
  "components/data": server("transport/routes"),
  "components/markdown": components("ui"),
  "components/commands": components("ui"),
  "components/navigation": components("data"),
  "components/comments": components("ui", "data", "navigation"),
  "components/attachments": components("ui", "data"),
  "components/mentions": components("ui", "data"),
  "components/rewinds": [...FEATURE_GRANTS, ...components("changes/confirm-dialog", "task-header/model-input")],
  "components/inbox": [...FEATURE_GRANTS, ...components("task-header/approvals-dialog", "task-header/model-dialog")],
  "components/home": [...FEATURE_GRANTS, ...components("composer/composer", "composer/message-box")],
  "components/start": [...FEATURE_GRANTS, ...components("task-header/model-input")],
  "components/shell": ["components"],
  app: ["components"],
};

function restrict(module: string, defaultGrants: string[] = []): OxlintOverride {
  const isFolder = !/\.tsx?$/.test(module);
  const granted = [module, "server/core", ...(GRANTS[module] ?? defaultGrants)];
  const exceptions = granted.flatMap((path) => (path.endsWith("*") ? `!@/${path}` : [`!@/${path}`, `!@/${path}/**`]));
  const group = ["@/**", ...exceptions];
  const patterns = [
    { group, message: `${module} may not import this. The grants are in oxlint.config.ts.` },
    { group: isFolder ? ["../**"] : ["../**", "./**"], message: "Import across folders as @/…" },
  ];
  if (module !== "server/store") {
    // An exception overrides every other group, so a grant of server/store has to be narrowed in its own.
    group.push("@/server/store/generated/**");
    patterns.push({ group: ["@prisma/**", "better-sqlite3"], message: "Only server/store touches the database." });
  }
  if (module === "server/core" || !module.startsWith("server/"))
    patterns.push({ group: ["node:*", "node:*/**"], message: "This code runs in the browser too." });
  const paths = [{ name: "@/server/transport/routes", allowTypeImports: true, message: "Import only its types." }];
  return {
    files: [isFolder ? `${module}/**` : module],
    rules: { "no-restricted-imports": ["error", { patterns, paths }] },
  };
}

const NO_SLEEP = "A test does not sleep. Wait at a Gate, poll with until, or skip time on a fake clock.";

export default defineConfig({
  plugins: ["typescript", "unicorn", "oxc", "import", "node", "react", "jsx-a11y"],
  categories: { correctness: "error", suspicious: "error" },
  ignorePatterns: ["server/store/generated", "clients/typescript/src/api.ts"],
  rules: {
    "import/no-cycle": ["error", { ignoreTypes: false }],
    "import/no-unassigned-import": "off",
    "react/react-in-jsx-scope": "off",
    "react/rules-of-hooks": "error",
    "no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
    "no-underscore-dangle": "off",
    "max-lines": ["error", { max: 350 }],
    "typescript/no-explicit-any": "error",
    "typescript/no-misused-promises": "error",
    "typescript/no-non-null-assertion": "error",
    "typescript/switch-exhaustiveness-check": "error",
    "typescript/no-unsafe-type-assertion": "off",
    "typescript/consistent-return": "off",
    "unicorn/consistent-function-scoping": "off",
    "jsx-a11y/no-noninteractive-tabindex": ["error", { tags: ["pre", "section"] }],
    "typescript/no-meaningless-void-operator": "off",
  },
  // Where several entries match a file, the last one applies.
  overrides: [
    ...["server/*.ts", "components/*.ts", "components/*.tsx", "app"].map((module) => restrict(module)),
    ...Object.keys(GRANTS).flatMap((module) => (module.endsWith(".ts") ? restrict(module) : [])),
    ...foldersIn("server").map((module) => restrict(module)),
    ...foldersIn("server/drivers").map((module) => restrict(module, DRIVER_GRANTS)),
    ...foldersIn("components").map((module) => restrict(module, FEATURE_GRANTS)),
    // The dashboard gets the API's types from the table of routes, and checks what it reads from anywhere else.
    {
      files: ["app/**", "components/**"],
      rules: { "typescript/consistent-type-assertions": ["error", { assertionStyle: "never" }] },
    },
    { files: ["server/**"], rules: { "node/no-process-env": "error" } },
    { files: ["server/config/process.ts"], rules: { "node/no-process-env": "off" } },
    // This also frees the tests from the import rules above.
    {
      files: ["**/*.test.ts", "test/**", "e2e/**"],
      rules: {
        "no-restricted-imports": [
          "error",
          { patterns: [{ group: ["node:timers", "node:timers/*"], message: NO_SLEEP }] },
        ],
        "no-restricted-globals": ["error", { name: "setTimeout", message: NO_SLEEP }],
        "no-restricted-properties": ["error", { property: "waitForTimeout", message: NO_SLEEP }],
      },
    },
  ],
});
