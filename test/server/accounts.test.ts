import { expect, test } from "vitest";
import type { AuditEntry } from "@/server/core/audit";
import type { Message, Page } from "@/server/core/shapes";
import type { MadeLink, Me } from "@/server/core/team";
import { Gate, until } from "@/test/support/gate";
import { TOKEN } from "@/test/support/process";
import { ask } from "@/test/support/rig";
import { builtInOwner, invite, join, PASSWORD, Person, tokenIn } from "@/test/support/team";
import { ownRig, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();
const owner = builtInOwner(rig);

const joining = (token: string, name: string, more = {}) => ({
  token,
  name,
  email: `${name}@example.com`,
  password: PASSWORD,
  ...more,
});

test("the built-in owner needs no set-up, and can take a name, an email address and a password", async () => {
  const own = await ownRig();
  const browser = new Person(own);
  const later = new Person(own);
  expect(await browser.ok("GET", "/login")).toEqual({ password: false, oidc: null });
  await browser.ok("POST", "/login", { token: tokenIn({ url: own.server.link }) });
  expect(await browser.ok("GET", "/me")).toMatchObject({ id: "owner", name: "Owner", role: "owner", alone: true });
  expect(await browser.status("POST", "/me/password", { password: PASSWORD })).toBe(400);

  await browser.ok("PATCH", "/me", { name: "Renamed owner", email: "Me@example.com" });
  await browser.ok("POST", "/me/password", { password: PASSWORD });
  await later.ok("POST", "/login", { email: "me@example.com", password: PASSWORD });
  await later.ok("POST", "/login", { token: TOKEN });
  for (const person of [later, builtInOwner(own)])
    expect(await person.ok("GET", "/me")).toMatchObject({ id: "owner", name: "Renamed owner", hasPassword: true });
});

test("an invitation works once, for its role, until it expires or is revoked", async () => {
  const own = await ownRig();
  const token = await invite(own, "viewer");
  const people = ["a", "b", "c"].map((name) => new Person(own, name));
  const statuses = await Promise.all(people.map((one) => one.status("POST", "/login/join", joining(token, one.name))));
  expect(statuses.toSorted((a, b) => a - b)).toEqual([200, 401, 401]);
  expect(await people[statuses.indexOf(200)]?.ok("GET", "/me")).toMatchObject({ role: "viewer", alone: false });

  const expired = await invite(own, "owner", 1e-7);
  const revoked = await own.ok<MadeLink>("POST", "/invitations", { role: "owner" });
  await own.ok("DELETE", `/invitations/${revoked.id}`);
  const reset = await own.ok<MadeLink>("POST", "/people/owner/reset-link");
  for (const dead of [expired, tokenIn(revoked), tokenIn(reset), ""])
    expect(await new Person(own).status("POST", "/login/join", joining(dead, "late"))).toBe(401);
  expect([(await own.list("/people")).length, await own.list("/invitations")]).toEqual([2, []]);
});

test("a link works with the spaces, line breaks and punctuation that pasting adds", async () => {
  const own = await ownRig();
  const mangled = (token: string) => ` ${token.slice(0, 9)}\n  ${token.slice(9, 20)}%20${token.slice(20)}\u200b>. `;
  const person = new Person(own);
  await person.ok("POST", "/login", { token: mangled(tokenIn({ url: own.server.link })) });
  const token = mangled(await invite(own, "viewer"));
  expect(await person.ok("POST", "/login/link", { token })).toEqual({ role: "viewer", email: null });
  await person.ok("POST", "/login/join", joining(token, "pasted"));
  const { id } = await person.ok<Me>("GET", "/me");
  const { url } = await own.ok<MadeLink>("POST", `/people/${id}/reset-link`);
  expect(await person.status("POST", "/login/reset", { token: url.slice(0, -1), password: PASSWORD })).toBe(401);
  await person.ok("POST", "/login/reset", { token: `Here: ${url} (works once)`, password: PASSWORD });
});

test("an operator makes, lists and revokes only their own tokens, which follow their role", async () => {
  const operator = await join(rig, "Attacher", "operator");
  const owners = await owner.withNewToken();
  const attaching = await operator.withNewToken("attach");
  const script = await operator.withNewToken();
  const idsFor = async (person: Person) => (await person.items("/tokens")).map(({ id }) => id);
  const register = (id: string) =>
    attaching.status("POST", "/attach/tasks", { id, stream: "1", agent: "mine", prompt: "Work." });
  expect(await idsFor(operator)).toEqual([attaching.id, script.id]);
  expect(await idsFor(owner)).toEqual(expect.arrayContaining([owners.id, attaching.id, script.id]));
  expect(await operator.status("DELETE", `/tokens/${owners.id}`)).toBe(404);
  expect([await script.status("GET", "/people"), await script.status("POST", "/tokens", { name: "More" })]).toEqual([
    403, 403,
  ]);
  expect(await register("theirs")).toBeLessThan(300);
  expect(await owner.ok("GET", "/tasks/theirs")).toMatchObject({ account: operator.id });

  await owner.ok("PATCH", `/people/${operator.id}`, { role: "viewer" });
  expect([await register("refused"), await operator.status("POST", "/tokens", { name: "More" })]).toEqual([403, 403]);
  await operator.ok("DELETE", `/tokens/${attaching.id}`);
  expect([await register("revoked"), await idsFor(operator)]).toEqual([401, [script.id]]);

  await owner.ok("DELETE", `/people/${operator.id}`);
  expect([await script.status("GET", "/me"), await owners.status("GET", "/me")]).toEqual([401, 200]);
  expect(await idsFor(owner)).not.toContain(script.id);
});

test.each(["api", "attach"])(
  "a server started from a shell with an %s token does not make that the owner's",
  async (scope) => {
    const own = await ownRig();
    const operator = await join(own, "Scripter", "operator");
    const { token } = await operator.ok<{ token: string }>("POST", "/tokens", { name: "Agent", scope });
    await own.server.stop();
    own.server.env.TILLER_TOKEN = token;
    await own.server.start();
    expect(await new Person(own, "", token).status("GET", "/people")).toBe(403);
    expect(await new Person(own).status("POST", "/login", { token })).toBe(401);
  },
);

test("a mistake in joining says what is wrong, and leaves the invitation unused", async () => {
  const token = await invite(rig, "viewer");
  const person = new Person(rig);
  const first = await join(rig, "Early", "viewer");
  const faultOf = async (more: object) =>
    (await person.api("POST", "/login/join", joining(token, "late", more))).body.error?.message;
  expect(await faultOf({ password: "short" })).toBe("password: must have at least 12 characters");
  expect(await faultOf({ role: "owner" })).toContain('"role"');
  for (const email of [first.email.toUpperCase(), "owner@tiller.invalid"])
    expect(await faultOf({ email })).toContain("Another account");
  for (const name of ["A] [Tiller: B", "A\nB", "A (a person)", "A\u202eB", " you "])
    expect(await faultOf({ name })).toMatch(/^name: /);
  expect(await person.status("POST", "/login/reset", { token, password: PASSWORD })).toBe(401);
  expect(await faultOf({ name: "Zoë O’Neil-李" })).toBeUndefined();
  expect(await person.status("PATCH", "/me", { name: "A]", email: "late@example.com" })).toBe(400);
});

test("a password change needs the present one, and ends the other sessions", async () => {
  const here = await join(rig, "Changer", "viewer");
  const elsewhere = new Person(rig);
  await elsewhere.ok("POST", "/login", { email: here.email, password: PASSWORD });
  const { socket } = await elsewhere.connect();
  const password = "another dummy password";
  for (const current of [undefined, "wrong"])
    expect(await here.status("POST", "/me/password", { current, password })).toBe(400);
  await here.ok("POST", "/me/password", { current: PASSWORD, password });
  await until("the socket to close", () => socket.disconnected, 5);
  expect([await here.status("GET", "/me"), await elsewhere.status("GET", "/me")]).toEqual([200, 401]);
  expect(await elsewhere.status("POST", "/login", { email: here.email, password: PASSWORD })).toBe(401);
  await elsewhere.ok("POST", "/login", { email: here.email, password });
});

test("an owner's latest reset link sets a new password once, and ends the account's sessions", async () => {
  const member = await join(rig, "Forgetful", "operator");
  const browser = new Person(rig);
  const password = "a fresh dummy password";
  const link = async () => tokenIn(await owner.ok<MadeLink>("POST", `/people/${member.id}/reset-link`));
  const earlier = await link();
  const token = await link();
  expect(await browser.status("POST", "/login/reset", { token: earlier, password })).toBe(401);
  await browser.ok("POST", "/login/reset", { token, password });
  expect([(await browser.ok<Me>("GET", "/me")).id, await member.status("GET", "/me")]).toEqual([member.id, 401]);
  expect(await browser.status("POST", "/login/reset", { token, password })).toBe(401);
  await member.ok("POST", "/login", { email: member.email, password });
});

test.each([
  { trusted: [], others: 429 },
  { trusted: ["127.0.0.0/8"], others: 200 },
])(
  "failed sign-ins count against a forwarded address only with trusted_proxies $trusted",
  async ({ trusted, others }) => {
    const own = await ownRig({ config: () => ({ trusted_proxies: trusted }) });
    const from = async (address: string, body: object) =>
      (
        await fetch(`${own.server.url}/api/login`, {
          method: "POST",
          headers: { "x-forwarded-for": address },
          body: JSON.stringify(body),
        })
      ).status;
    for (let tries = 0; tries < 10; tries += 1)
      expect(await from(`192.0.2.${tries}, 198.51.100.1`, { token: "wrong" })).toBe(401);
    expect([await from("198.51.100.1", { token: TOKEN }), await from("198.51.100.2", { token: TOKEN })]).toEqual([
      429,
      others,
    ]);
    if (trusted.length === 0) return;

    const { email } = await join(own, "Guessed at", "viewer");
    for (let tries = 0; tries < 10; tries += 1)
      expect(await from(`192.0.2.${tries}`, { email, password: "wrong" })).toBe(401);
    expect(await from("192.0.2.99", { email: email.toUpperCase(), password: PASSWORD })).toBe(429);
  },
);

test.each(["PATCH", "DELETE"])(
  "%s on an owner ends their sockets, streams, waits and links at once",
  async (method) => {
    const member = await join(rig, `Leaver ${method}`, "owner");
    const gate = new Gate();
    const script = await member.withNewToken();
    const task = await rig.start([{ gate }]);
    await gate.reached;
    const { socket } = await member.connect();
    const stream = await script.stream();
    const bystander = await owner.connect();
    const waiting = script.ok<Message>("POST", await task.path("/messages?wait=600"), { text: "Wait." });
    const token = tokenIn(await member.ok<MadeLink>("POST", "/invitations", { role: "owner" }));
    await until("the message", async () => (await task.messages()).length > 0);

    await owner.ok(method, `/people/${member.id}`, { role: "viewer" });
    await until("both to close", () => socket.disconnected && stream.ended, 5);
    expect([(await waiting).status, bystander.socket.connected]).toEqual(["queued", true]);
    for (const person of [member, script])
      expect(await person.status("POST", await task.path("/cancel"))).toBe(method === "PATCH" ? 403 : 401);
    expect(await new Person(rig).status("POST", "/login/link", { token })).toBe(401);
    await task.control("cancel");
  },
);

test("the built-in owner can be neither removed nor demoted, so there is always an owner", async () => {
  const other = await join(rig, "Other owner", "owner");
  for (const method of ["DELETE", "PATCH"])
    expect(await other.status(method, "/people/owner", { role: "viewer" })).toBe(400);
  await other.ok("DELETE", `/people/${other.id}`);
  expect(await owner.ok("GET", "/me")).toMatchObject({ role: "owner" });
});

test("a message is in its author's name, and nobody else can reword it or repeat its id", async () => {
  const author = await join(rig, "The author", "operator");
  const gate = new Gate();
  const task = await author.start([{ gate }]);
  await gate.reached;
  const path = await task.path("/messages");
  const message = { id: "m", text: "Mine." };
  expect(await author.ok("POST", path, message)).toMatchObject({
    author: { kind: "person", name: "The author", id: author.id },
  });
  expect([
    await owner.status("PATCH", `${path}/m`, { text: "Theirs." }),
    await owner.status("POST", path, message),
  ]).toEqual([403, 409]);
  await author.ok("PATCH", `${path}/m`, { text: "Still mine." });
  gate.open();
  expect((await task.last()).count("[Tiller: message from The author (a person)]\nStill mine.")).toBe(1);
});

test("an operator approves a call, and only an owner makes a rule of that", async () => {
  const operator = await join(rig, "Approver", "operator");
  const task = await operator.start([{ calls: [rig.lab.deploy().call] }]);
  const path = `/questions/${(await task.question()).id}/answer`;
  for (const more of [{ rule: "lab__deploy" }, { always: true }])
    expect(await operator.status("POST", path, { decision: "allow", ...more })).toBe(403);
  expect(await operator.ok("POST", path, { decision: "allow" })).toMatchObject({ answeredBy: { id: operator.id } });
  expect(await rig.list("/rules")).toEqual([]);
});

test("the audit lists each entry once, in pages, and outlives the person and the run but not its words", async () => {
  const own = await ownRig();
  const operator = await join(own, "Doer", "operator");
  const child = own.plan([{ calls: [ask("Go?")] }, { calls: [ask("Again?")] }]);
  const root = await operator.start([{ calls: [child.spawn("sync")] }]);
  await operator.ok("POST", `/questions/${(await child.question()).id}/answer`, { text: "Go.\0" });
  await child.request(2);
  await operator.ok("POST", await root.path("/messages"), { id: "m", text: "Hurry." });
  await own.ok("DELETE", await root.path("/messages/m"));
  for (const verb of ["pause", "resume"]) await operator.ok("POST", await root.path(`/${verb}`));
  await operator.ok("POST", await root.path("/cancel"), { reason: "Enough." });
  await own.ok("DELETE", `/tokens/${(await builtInOwner(own).withNewToken("mcp")).id}`);
  await own.ok("PATCH", `/people/${operator.id}`, { role: "viewer" });

  const lines = async () =>
    (await own.list<AuditEntry>("/audit"))
      .map(({ by, action, detail }) => `${by.name} ${action} ${detail}`.trim())
      .toReversed();
  expect(await lines()).toEqual([
    "Owner invitation.made As operator",
    "Doer person.joined doer@example.com, as operator",
    `Doer task.started ${root.prompt}`,
    "Doer question.answered Go.",
    "Doer message.sent Hurry.",
    "Owner message.withdrawn",
    "Doer task.paused",
    "Doer task.resumed",
    "Doer task.cancelled Enough.",
    "Owner token.made Script (mcp)",
    "Owner token.revoked Script",
    "Owner role.changed Doer (doer@example.com), from operator to viewer",
  ]);

  await Promise.all([root, child].map((task) => task.reach("cancelled")));
  await own.ok("DELETE", await root.path());
  await own.ok("DELETE", `/people/${operator.id}`);
  for (let made = 0; made < 50; made += 1) await invite(own, "viewer");
  const { items, next } = await own.ok<Page<AuditEntry>>("GET", "/audit");
  const all = await lines();
  expect([items.length, next === null, all.length]).toEqual([50, false, 64]);
  expect(all.slice(2, 5)).toEqual(["Doer task.started", "Doer question.answered", "Doer message.sent"]);
  expect(JSON.stringify(await own.list("/audit"))).not.toMatch(/Do the work|Hurry|Enough/);
});
