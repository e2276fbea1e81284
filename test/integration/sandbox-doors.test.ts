import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { AUTORUN } from "@/server/tools/workspace/autorun";
import { inTurn } from "@/test/support/files";
import { changedFiles, Folder } from "@/test/support/git";
import { previewOf, shell } from "@/test/support/going-back";
import { listen } from "@/test/support/http";
import { background, waitFor } from "@/test/support/processes";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const seen: string[] = [];

/** Both a site and the operator's proxy, which is sent whole addresses. */
const site = await listen(async (request, response) => {
  seen.push(request.url ?? "");
  response.end(`served ${request.url}`);
});
afterAll(() => site.close());
const { host } = new URL(site.url);

const rig = sharedRig({
  config: () => ({ workspace: "code", sandbox: { allowed_domains: ["listed.invalid", "direct.invalid"] } }),
  files: { "code/a.txt": "one\n", "company/ca.pem": "the company's authority" },
  env: { HTTP_PROXY: site.url, NO_PROXY: "direct.invalid", REQUESTS_CA_BUNDLE: "company/ca.pem" },
});
const code = new Folder(join(rig.folder, "code"));
const auto = { approvals: "auto" };

/** The sandbox has its own loopback, so a client has to be told to use the proxy for this machine's. */
const fetchSite = (path: string) => `curl -s --noproxy '' ${site.url}${path}`;

beforeEach(() => {
  seen.length = 0;
  code.reset().commit({ "a.txt": "one\n" });
});

test("a host is reached only once it is allowed for that run, however long the answer takes", async () => {
  const slow = await rig.start([{ calls: [["shell", { command: fetchSite("/allowed"), timeout: 3 }]] }], auto);
  expect((await slow.question()).proposal).toMatchObject({ tool: "network", detail: host });

  // This takes longer than the first command's timeout.
  const denied = await rig.start(
    [
      {
        calls: [
          shell(
            `sleep 3; curl -s ${site.url}/direct; ${fetchSite("/denied")}; curl -sp --noproxy '' ${site.url}/tunnel`,
          ),
        ],
      },
    ],
    auto,
  );
  await denied.question();
  await slow.answer({ decision: "allow" });
  expect((await slow.last()).results).toEqual(["Exit code 0.\nserved /allowed"]);
  await denied.answer({ decision: "deny" });
  expect((await denied.last()).results).toEqual([expect.stringContaining(`${host} is blocked. A person denied it`)]);
  expect(seen).toEqual(["/allowed"]);
  expect((await previewOf(slow, 1)).lasting).toMatchObject([{ kind: "network", input: host, step: 1 }]);
  expect((await previewOf(denied, 1)).lasting).toEqual([]);
});

test("a background process's question holds neither its task nor its end", async () => {
  const task = await rig.start(inTurn([background("curl -s http://new.invalid/"), shell(waitFor("go"))]), auto);
  expect((await task.question()).proposal?.detail).toBe("new.invalid:80");
  code.put({ go: "" });
  await task.reach("completed");
  expect([seen, (await task.questions()).map(({ status }) => status)]).toEqual([[], ["cancelled"]]);
});

test("a command goes through the operator's proxy, trusts their certificates, and checks for no updates", async () => {
  const commands = [
    "curl -s http://listed.invalid/package",
    "curl -s -o /dev/null -w '%{http_code}' http://direct.invalid/",
    'cat "$REQUESTS_CA_BUNDLE"; echo " $npm_config_update_notifier"',
  ];
  expect(await resultsOf(rig, commands.map(shell), auto)).toEqual([
    "Exit code 0.\nserved http://listed.invalid/package",
    "Exit code 0.\n502",
    "Exit code 0.\nthe company's authority false",
  ]);
  expect(seen).toEqual(["http://listed.invalid/package"]);
});

test("a command cannot create what other programs run, and nothing shows of the placeholders", async () => {
  code.remove(".git/hooks").at("nested").commit({ "n.txt": "" });
  const before = [readdirSync(code.path), readdirSync(code.at("nested").path), code.state];
  const paths = AUTORUN.flatMap((path) => [path, `nested/${path}`]).join(" ");
  const command = `for path in ${paths}; do rm -rf $path; mv $path moved; mkdir -p $path; echo x > $path/a && echo $path; echo x > $path && echo $path; done 2>/dev/null; true`;
  const task = await rig.start([{ calls: [["shell", { command, write_git: true }]] }], auto);
  await task.answer({ decision: "allow" });
  expect((await task.last()).results).toEqual(["Exit code 0."]);
  expect([readdirSync(code.path), readdirSync(code.at("nested").path), code.state]).toEqual(before);
  expect(await changedFiles(task)).toEqual([]);
});

test("git's stash and clean pass over the placeholders, and a person's own editor settings are not ignored", async () => {
  const command = "echo two | tee a.txt > b.txt; git stash -qu && touch c.txt && git clean -fdq && git status --short";
  const stashing = await rig.start([{ calls: [["shell", { command, write_git: true }]] }], auto);
  await stashing.answer({ decision: "allow" });
  expect((await stashing.last()).results).toEqual(["Exit code 0."]);
  code.put({ ".vscode/settings.json": "{}" });
  expect(await resultsOf(rig, [shell("git status --short")], auto)).toEqual(["Exit code 0.\n?? .vscode/"]);
});

test("an install adds no git hooks, and a command that may commit in a person's folder keeps theirs on", async () => {
  const command = "printenv HUSKY > /tmp/set; cat /tmp/set";
  const task = await rig.start(inTurn([shell(command), ["shell", { command, write_git: true }]]), auto);
  await task.answer({ decision: "allow" });
  expect((await task.last()).results).toEqual(["Exit code 0.\n0", "Exit code 0."]);
});

test("in a checkout, a command can delete a repository that an earlier one made", async () => {
  const calls = [shell("git clone -q . build/dep"), shell("rm -rf build")];
  expect(await resultsOf(rig, calls, { ...auto, isolation: "worktree" })).toEqual(["Exit code 0.", "Exit code 0."]);
});

test("a command is told why git fails in a repository that borrows its objects", async () => {
  const lender = new Folder(join(rig.folder, "lender")).commit({ "a.txt": "one\n" });
  lender.git("clone", "--quiet", "--shared", ".", code.reset().path);
  expect(await resultsOf(rig, [shell("git log")], auto)).toEqual([expect.stringContaining("sandbox.read")]);
});

test("in a person's folder, git's files change only with write_git, which a failed command is told", async () => {
  const nested = code.at("nested").commit({ "n.txt": "" });
  const task = await rig.start(
    inTurn([shell("git branch a; git -C nested branch a"), ["shell", { command: "git branch b", write_git: true }]]),
    auto,
  );
  await task.answer({ decision: "allow" });
  expect((await task.last()).results).toEqual([expect.stringContaining("repeat it with write_git"), "Exit code 0."]);
  expect([code, nested].map((folder) => folder.git("branch", "--format=%(refname:short)"))).toEqual([
    "b\nmain",
    "main",
  ]);
});

test.for([{}, { isolation: "worktree" }])(
  "the read-only sandbox writes only /tmp, and git can read (%o)",
  async (fields) => {
    const command = "echo x > /tmp/x && cat /tmp/x && git status --short && git log --format=%s; echo two > a.txt";
    expect(await resultsOf(rig, [shell(command)], { approvals: "read_only", ...fields })).toEqual([
      expect.stringMatching(/^Exit code 1\.\nx\nChange a\.txt\n.*Read-only file system\n.*read-only for this command/),
    ]);
  },
);

test("a command leaves the sandbox only with a reason and a person's approval", async () => {
  const command = "cat ../company/ca.pem";
  const task = await rig.start(
    inTurn([
      ["shell", { command, unsandboxed: true }],
      ["shell", { command, unsandboxed: true, reason: "It is outside." }],
    ]),
    auto,
  );
  expect((await task.answer({ decision: "allow" })).proposal).toMatchObject({
    unsandboxed: true,
    reason: "It is outside.",
  });
  const { results, body } = await task.last();
  expect(results).toEqual([expect.stringContaining("reason: is required"), "Exit code 0.\nthe company's authority"]);

  const tools = (body.tools as { function: { name: string } }[]).map((tool) => tool.function);
  const described = JSON.stringify(tools.filter(({ name }) => /shell|process/.test(name)));
  expect(described).toContain("listed.invalid, direct.invalid");
  expect(described.length / 4).toBeLessThan(330);
});

test("a folder with too many key files for one command line keeps them hidden, and keeps its /tmp", async () => {
  const folder = `${"a".repeat(250)}/`.repeat(3);
  code.put(Object.fromEntries(Array.from({ length: 180 }, (_, index) => [`${folder}.env.${index}`, "top-secret"])));
  const calls = [shell("echo kept > /tmp/kept"), shell("cat /tmp/kept a*/*/*/.env.179 2>/dev/null; true")];
  expect(await resultsOf(rig, calls, auto)).toEqual(["Exit code 0.", "Exit code 0.\nkept"]);
});
