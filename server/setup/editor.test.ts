import { channel } from "node:diagnostics_channel";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ignoredSettings } from "@/server/config/ignored";
import type { Sources } from "@/server/config/load";
import { Settings } from "@/server/config/settings";
import { BUILT_IN_TOOLS } from "@/server/tools/built-in";
import { ConfigEditor } from "./editor";
import { addServer, changeServer, chooseDefaultModel, removeKey, removeProvider, saveKey } from "./provider-plans";
import { addWorkspace, chooseDefaultWorkspace, moveWorkspace, removeWorkspace } from "./workspace-plans";

// The editor connects to nothing, so no address here is ever contacted.

const KEY = "dummy-key-0123456789";
const OLD_KEY = "dummy-old-key-0123456789";
const ADDRESS = "http://one.invalid/v1";
const OTHER_ADDRESS = "http://two.invalid/v1";

/** An installation in `TOP/tiller`, beside the folders `shop` and `blog`. */
function install(files: Record<string, string> = {}, sources: Partial<Sources> = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "tiller-editor-")));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const at = (path: string) => join(top, "tiller", path);
  for (const folder of ["../data/checkouts", "../shop/.git", "../blog", "."])
    mkdirSync(at(folder), { recursive: true });
  for (const [path, text] of Object.entries(files)) writeFileSync(at(path), text);
  const settings = new Settings({ cwd: at("."), env: {}, builtInTools: BUILT_IN_TOOLS, ...sources });
  const editor = new ConfigEditor(settings, () => false);
  /** The notes of a change, or its refusal. */
  async function apply(plan: Parameters<ConfigEditor["apply"]>[0]): Promise<string> {
    const applied = await editor.apply(plan);
    return applied.error ? `Refused: ${applied.error.message}` : applied.value.notes.join(" ");
  }
  const provider = (name: string) => settings.current().providers.find((each) => each.name === name);
  return {
    at,
    settings,
    apply,
    provider,
    read: (path: string) => readFileSync(at(path), "utf8"),
    paste: (name: string, shownAddress = provider(name)?.baseUrl ?? "") =>
      apply((present) => saveKey(present, name, { key: KEY, shownAddress })),
    add: (name: string, address: string, key?: string) =>
      apply((present) => addServer(present, { name, address, key, contextWindow: null })),
    addFolder: (path: string, makeDefault = false) =>
      apply((present) => addWorkspace(present, at("../data"), { path, makeDefault })),
    keyed: () => settings.current().providers.flatMap(({ name, key }) => (key === KEY ? name : [])),
  };
}

const server = (fields = "") => `providers:\n  local: { type: openai-compatible, base_url: "${ADDRESS}"${fields} }\n`;

test("a first key makes a .env that only its owner can read, and nothing else", async () => {
  const { paste, read, at, settings } = install();
  expect(await paste("groq", "https://api.groq.com/openai/v1")).toBe("");
  expect(read(".env")).toMatch(new RegExp(`^GROQ_API_KEY=${KEY}\nTILLER_ADDRESS_OF_GROQ_API_KEY=.*\n$`));
  expect(statSync(at(".env")).mode & 0o777).toBe(0o600);
  expect([readdirSync(at(".")), settings.config.secrets]).toEqual([[".env"], [KEY]]);
});

test("a file keeps its byte order mark, line endings and mode, and a link stays one", async () => {
  const { add, read, at } = install({ "../real.yaml": "\uFEFF# Mine\r\nretention_days: 3 # Why\r\n" });
  symlinkSync("../real.yaml", at("tiller.yaml"));
  symlinkSync("../not-yet.env", at(".env"));
  chmodSync(at("../real.yaml"), 0o664);
  await add("local", ADDRESS, KEY);
  expect(read("../real.yaml")).toMatch(/^\uFEFF# Mine\r\nretention_days: 3 # Why\r\nproviders:\r\n(  .*\r\n){4}$/);
  expect(read("../not-yet.env")).toContain(KEY);
  expect(["tiller.yaml", ".env"].map((name) => lstatSync(at(name)).isSymbolicLink())).toEqual([true, true]);
  expect(["tiller.yaml", ".env"].map((name) => statSync(at(name)).mode & 0o777)).toEqual([0o664, 0o600]);
});

test("an edit that a person saves during the write is kept, as are changes made at once", async () => {
  const { add, read, at, settings } = install({ "tiller.yaml": "# One\n" });
  const beforeRename = channel("tiller:before-rename");
  function saveByHand(): void {
    beforeRename.unsubscribe(saveByHand);
    writeFileSync(at("tiller.yaml"), "# Two\nretention_days: 3\n");
  }
  beforeRename.subscribe(saveByHand);
  await Promise.all([add("one", ADDRESS), add("two", OTHER_ADDRESS)]);
  expect(read("tiller.yaml")).toMatch(/^# Two\nretention_days: 3\nproviders:\n  one:[^]*\n  two:/);
  expect(settings.config.retentionDays).toBe(3);
});

test("if one of the files is read-only, neither is written", async () => {
  const { add, at } = install({ "tiller.yaml": "" });
  chmodSync(at("tiller.yaml"), 0o444);
  expect(await add("local", ADDRESS, KEY)).toContain(`Nothing was saved. ${at("tiller.yaml")} is read-only`);
  expect(existsSync(at(".env"))).toBe(false);
});

test.each([`providers: [${OLD_KEY}\n`, "retention_days: soon\n"])(
  "a file that does not load is left: %j",
  async (text) => {
    const { add, read, at } = install();
    writeFileSync(at("tiller.yaml"), text);
    const refusal = await add("local", ADDRESS);
    expect([refusal, read("tiller.yaml")]).toEqual([expect.stringMatching(/Nothing was saved.*line \d/), text]);
    expect(refusal).not.toContain(OLD_KEY);
  },
);

test("the owner is told that the environment hides a key, and that other servers may not have it", async () => {
  const env = { OPENAI_API_KEY: OLD_KEY, TILLER_DATABASE_URL: "postgresql://database.invalid/tiller" };
  const { paste, provider } = install({}, { env });
  expect(await paste("openai")).toMatch(/not in use.*environment also sets OPENAI_API_KEY.*Only this server’s files/);
  expect(provider("openai")?.key).toBe(OLD_KEY);
});

test("a key is not saved for an address that the page did not show", async () => {
  const { paste, at } = install({}, { env: { OPENAI_BASE_URL: ADDRESS } });
  expect(await paste("openai", "https://api.openai.com/v1")).toContain(`has changed to ${ADDRESS}`);
  expect(existsSync(at(".env"))).toBe(false);
});

test.each([
  ["openai", server(", api_key_env: OPENAI_API_KEY")],
  ["local", server(", api_key_env: OPENAI_API_KEY")],
  ["local", server(", api_key_env: GROQ_API_KEY")],
  ["local", server(", api_key_env: GEMINI_API_KEY")],
  ["openai", `mcp_servers:\n  docs: { url: "${ADDRESS}", headers: { key: "\${OPENAI_API_KEY}" } }\n`],
])("a key for %s goes to nothing else that reads its variable: %j", async (name, yaml) => {
  const { paste, keyed, read } = install({ "tiller.yaml": yaml, ".env": `OPENAI_API_KEY=${OLD_KEY}\n` });
  await paste(name);
  expect([keyed(), read(".env")]).toEqual([[name], expect.stringContaining(`OPENAI_API_KEY=${OLD_KEY}\n`)]);
});

test("a server's key does not follow it to another address, by the page or by hand, or come back with its name", async () => {
  const { add, apply, provider, read, at } = install();
  await add("local", ADDRESS, KEY);
  const yaml = read("tiller.yaml");
  writeFileSync(at("tiller.yaml"), yaml.replace(ADDRESS, `${OTHER_ADDRESS}/`));
  expect(provider("local")).toMatchObject({ key: null, source: expect.stringContaining("for another address") });

  const change = (address?: string, shownAddress = ADDRESS) =>
    apply((present) => changeServer(present, "local", { shownAddress, address, contextWindow: 8000 }));
  await change(ADDRESS, OTHER_ADDRESS);
  await change();
  expect(provider("local")).toMatchObject({ key: KEY, contextWindow: 8000 });
  expect(await change(OTHER_ADDRESS)).toContain("it now has none");
  expect([provider("local")?.keyVariable, read(".env")]).toEqual([null, ""]);

  await add("second", ADDRESS, KEY);
  await apply((present) => chooseDefaultModel(present, "second:model"));
  await apply((present) => removeProvider(present, "second"));
  await add("second", OTHER_ADDRESS);
  expect([provider("second")?.key, read(".env")]).toEqual([null, ""]);
  expect(read("tiller.yaml")).not.toContain("default_model");
});

test("a vendor's key does not follow its address either, until it is pasted again or changed by hand", async () => {
  const env: Sources["env"] = { OPENAI_BASE_URL: ADDRESS };
  const { paste, apply, provider, settings, read, at } = install({}, { env });
  await paste("openai");
  delete env.OPENAI_BASE_URL;
  settings.refresh({ force: true });
  expect(provider("openai")?.key).toBeNull();
  expect(ignoredSettings(settings.config)).toMatchObject([{ text: expect.stringContaining("for another address") }]);
  await paste("openai");
  expect(provider("openai")?.key).toBe(KEY);

  const moved = `${read(".env")}OPENAI_BASE_URL=${OTHER_ADDRESS}\n`;
  writeFileSync(at(".env"), moved);
  expect(provider("openai")?.key).toBeNull();
  writeFileSync(at(".env"), moved.replace(KEY, OLD_KEY));
  expect(provider("openai")?.key).toBe(OLD_KEY);
  await apply((present) => removeKey(present, "openai"));
  expect(read(".env")).toBe(`OPENAI_BASE_URL=${OTHER_ADDRESS}\n`);
});

test("the owner is told of a key that outlasts its removal or its replacement", async () => {
  const saved = ["OPENAI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "MINE"];
  const { apply, at } = install(
    { "tiller.yaml": server(", api_key_env: MINE"), ".env": saved.map((name) => `${name}=${OLD_KEY}\n`).join("") },
    { env: { OPENAI_API_KEY: OLD_KEY } },
  );
  expect(await apply((present) => removeKey(present, "openai"))).toContain("environment sets OPENAI_API_KEY");
  expect(await apply((present) => removeKey(present, "google"))).toContain(`${at(".env")} sets GEMINI_API_KEY`);
  const fields = { shownAddress: ADDRESS, key: KEY, contextWindow: null };
  expect(await apply((present) => changeServer(present, "local", fields))).toContain("MINE is still in");
});

test("a variable of the environment does not follow a server either, and a server cannot take a vendor's name", async () => {
  const { apply, add, keyed } = install({ "tiller.yaml": server(", api_key_env: MY_KEY") }, { env: { MY_KEY: KEY } });
  await apply((present) =>
    changeServer(present, "local", { shownAddress: ADDRESS, address: OTHER_ADDRESS, contextWindow: null }),
  );
  expect(keyed()).toEqual([]);
  for (const name of ["openai", "Groq", "demo", "LOCAL"])
    expect(await add(name, ADDRESS)).toContain("Choose another name");
});

test("removing a gateway does not hand its key to the vendor whose name it had", async () => {
  const yaml = `providers:\n  openai: { type: openai, base_url: "${ADDRESS}", api_key_env: OPENAI_API_KEY }\n`;
  const { apply, keyed } = install({ "tiller.yaml": yaml, ".env": `OPENAI_API_KEY=${KEY}\n` });
  expect(await apply((present) => removeProvider(present, "openai"))).toContain("Remove that key first");
  await apply((present) => removeKey(present, "openai"));
  expect([await apply((present) => removeProvider(present, "openai")), keyed()]).toEqual(["", []]);
});

test("removing the key that made a provider also removes the default model that needs it", async () => {
  const { apply, read } = install({
    "tiller.yaml": "# Mine\ndefault_model: groq:a\n",
    ".env": `GROQ_API_KEY=${KEY}\n`,
  });
  await apply((present) => removeKey(present, "groq"));
  expect([read("tiller.yaml"), read(".env")]).toEqual(["# Mine\n", ""]);
});

test("a new default workspace keeps the one that was in use, and each can be moved or removed", async () => {
  const { addFolder, apply, settings, at } = install();
  const [own, shop, blog] = [at("."), at("../shop"), at("../blog")];
  expect(await addFolder(shop, true)).toBe("");
  expect(settings.config.workspaces).toEqual([shop, own]);
  await apply((present) => chooseDefaultWorkspace(present, own));
  expect(await apply((present) => moveWorkspace(present, at("../data"), shop, blog))).toContain("not a git repository");
  expect(settings.config.workspaces).toEqual([own, blog]);
  await apply((present) => removeWorkspace(present, own));
  expect(settings.config.workspaces).toEqual([blog]);
  expect(await apply((present) => removeWorkspace(present, blog))).toContain("needs one workspace");
});

test("a workspace that becomes the default keeps its comment", async () => {
  const { apply, read, at } = install({ "tiller.yaml": "workspaces:\n  - ../blog # Ask before publishing\n" });
  await apply((present) => chooseDefaultWorkspace(present, at("../blog")));
  expect(read("tiller.yaml")).toContain("- ../blog # Ask before publishing\n");
});

test("a .env that links into a missing folder takes no key, and does not stop other changes", async () => {
  const { addFolder, paste, at } = install();
  symlinkSync("../unmounted/keys", at(".env"));
  expect([await paste("openai"), await addFolder(at("../shop"))]).toEqual([expect.stringMatching(/^Refused/), ""]);
});

test("the folder of --workspace stays the default", async () => {
  const { addFolder, settings, at } = install({}, { workspace: "../blog" });
  expect(await addFolder(at("../shop"), true)).toContain("--workspace stays the default");
  expect(settings.config.workspaces).toEqual([at("../blog"), at("../shop")]);
});

test("a workspace keeps its worktree as the default, and one whose folder has gone can be removed", async () => {
  const yaml = "workspaces:\n  - path: ../shop\n    worktree: { copy: [a] }\n  - ../blog\n";
  const { apply, settings, at } = install({ "tiller.yaml": yaml });
  await apply((present) => chooseDefaultWorkspace(present, at("../shop")));
  expect([...settings.config.worktrees][0]).toEqual([at("../shop"), { copy: ["a"] }]);
  rmSync(at("../blog"), { recursive: true });
  await apply((present) => removeWorkspace(present, at("../blog")));
  expect([settings.problem, settings.config.workspaces]).toEqual([null, [at("../shop"), at(".")]]);
});

test("a folder that would give agents too much is refused, also through a link", async () => {
  const { addFolder, at } = install({ "tiller.yaml": "workspace: ../blog\n" });
  symlinkSync("/", at("../link"));
  mkdirSync(at("../two\nlines"));
  symlinkSync(at("../two\nlines"), at("../crafted"));
  const refusals = {
    "/": "home folder",
    "~": "home folder",
    [dirname(homedir())]: "home folder",
    [at("../link")]: "home folder",
    "/etc": "the system",
    [at("..")]: "its data",
    [at("../data/checkouts")]: "its data",
    [at(".")]: "configuration and keys",
    [at("../shop/.git")]: "hidden folder",
    [at("../crafted")]: "one line",
    [at("../absent")]: "There is no folder",
    [at("tiller.yaml")]: "is a file",
    [at("../blog")]: "already",
    shop: "full path",
  };
  for (const [path, why] of Object.entries(refusals))
    expect(await addFolder(path), path).toMatch(new RegExp(`^Refused.*${why}`));
});

test("a workspace is not removed while that would put a folder of its on Tiller's own PATH", async () => {
  const env = { PATH: "" };
  const { apply, at } = install({ "tiller.yaml": "workspaces: [../shop]\n" }, { env });
  env.PATH = `${at("../shop/bin")}:/usr/bin`;
  writeFileSync(at(".env"), "");
  expect(await apply((present) => removeWorkspace(present, at("../shop")))).toContain("is on the server’s PATH");
});
