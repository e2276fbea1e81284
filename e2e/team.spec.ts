import type { Page } from "@playwright/test";
import type { AuditEntry } from "@/server/core/audit";
import { Gate } from "@/test/support/gate";
import { IdentityProvider } from "@/test/support/oidc";
import { ask } from "@/test/support/rig";
import { invite, join, PASSWORD, type Person } from "@/test/support/team";
import { expect, test, violationsOn, type Dashboard } from "./fixtures";

test.use({ needsNewServer: true });

async function signIn({ page, connection }: Dashboard, { email }: Person, url: string): Promise<void> {
  await page.goto(url);
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Sign in", exact: true }).click();
  await expect(connection).toHaveText("Live");
}

const linkOn = (page: Page) => page.getByText(/\/join#/).innerText();

test("an owner invites someone, who joins, forgets their password and is removed", async ({ page, app, secondApp }) => {
  await app.open("/settings");
  await page.getByRole("link", { name: /^Team/ }).click();
  await page.getByLabel("Role to invite to").selectOption("Operator");
  await app.button("Make an invitation").click();
  const guest = secondApp.page;
  const invitation = await linkOn(page);
  await guest.goto(invitation);
  await expect(guest.getByText("You are invited as an operator")).toBeVisible();
  await guest.getByLabel("Name").fill("Guest]");
  await guest.getByLabel("Email").fill("guest@example.com");
  await guest.getByLabel("New password").fill(PASSWORD);
  await secondApp.button("Join").click();
  await expect(guest.getByRole("main").getByRole("alert")).toContainText("The name must be");
  await guest.getByLabel("Name").fill("Guest");
  await secondApp.button("Join").click();
  await expect(guest.getByRole("link", { name: "Guest" })).toBeVisible();
  await guest.goto(invitation);
  await expect(guest.getByRole("heading")).toHaveText("This link does not work");

  await expect(app.button(/^Revoke the invitation/)).toBeHidden();
  await app.button("More for Guest").click();
  await app.button("Make a link that resets the password").click();
  await guest.goto(`${await linkOn(page)}%20`);
  await guest.getByLabel("New password").fill("another dummy password");
  await secondApp.button("Set it, and sign in").click();
  await guest.getByRole("link", { name: "Guest" }).click();
  await guest.getByLabel("Present password").fill("another dummy password");
  await guest.getByLabel("New password").fill(PASSWORD);
  await secondApp.button("Change it").click();
  await expect(guest.getByText("Saved.")).toBeVisible();
  await expect(secondApp.connection).toHaveText("Live");

  await app.button("More for Guest").click();
  await app.button("Remove…").click();
  await app.button("Remove them").click();
  await expect(guest.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("a page offers what its role may do, and follows a change of role", async ({ page, app, secondApp, rig }) => {
  const task = await rig.start([{ calls: [rig.lab.deploy().call] }]);
  await task.question();
  await task.send("From the owner.");
  await signIn(secondApp, await join(rig, "Member", "viewer"), rig.server.url + (await task.path()));
  await expect(secondApp.page.getByText("You are a viewer")).toBeVisible();
  await expect(secondApp.inbox).toContainText("lab__deploy");
  await expect(secondApp.pending).toContainText("Owner ·");
  await expect(secondApp.button(/^(Allow|Always|Deny|Pause|Cancel|Wrap up|Withdraw|Edit)/)).toHaveCount(0);

  await secondApp.page.keyboard.press("/");
  const commands = secondApp.page.locator("dialog");
  await expect(commands).toContainText("Export the run as JSON");
  await expect(commands).not.toContainText(/New task|Pause|Cancel|Wrap up|Write a|Rename|Rewind|Change the/);
  await secondApp.page.keyboard.press("Escape");
  await expect(commands).toHaveCount(0);
  await secondApp.page.keyboard.press("?");
  await expect(commands).toContainText("Next task");
  await expect(commands).not.toContainText(/New task|Pause|Cancel|Merge|composer/);
  await secondApp.button("Close").click();

  await app.open("/team");
  await page.getByLabel("Role of Member", { exact: true }).selectOption("Operator");
  await app.button("Save the role of Member").click();
  await app.button("Make them an operator").click();
  await expect(secondApp.button("Withdraw")).toBeVisible();
  await expect(secondApp.button(/^(Always|Edit)/)).toHaveCount(0);
  await secondApp.page.keyboard.press("/");
  await expect(commands).toContainText("New task");
  await secondApp.page.keyboard.press("Escape");
  await secondApp.say("From the member.");
  await expect(secondApp.button("Edit")).toHaveCount(1);
  await secondApp.button("Deny").click();

  await app.open(task);
  await expect(app.transcript).toContainText(/Denied by Member.*You.*From the owner\..*Member.*From the member\./);
  await expect(secondApp.transcript).toContainText(/Denied by you.*Owner.*From the owner\..*You.*From the member\./);
  await app.open("/audit");
  await expect(page.getByRole("region", { name: "Newest first" })).toContainText(
    /Member denied a call.*lab__deploy.*member@example\.com.*Member sent a message.*From the member\..*Owner changed a role.*from viewer to operator/,
  );
  await secondApp.page.goto(`${rig.server.url}/audit`);
  await expect(secondApp.page.getByText("This page is for owners")).toBeVisible();
});

test("a private run is on its starter's page alone, and a shared one shows who else is looking", async ({
  page,
  app,
  secondApp,
  rig,
}) => {
  const hidden = rig.plan([{ calls: [ask("Secret?")] }]);
  const shared = await rig.start([{ gate: new Gate() }]);
  await signIn(app, await join(rig, "Starter", "operator"), `${rig.server.url}/new`);
  const other = await join(rig, "Other", "owner");
  await signIn(secondApp, other, rig.server.url + (await shared.path()));
  await page.getByLabel("Agent", { exact: true }).selectOption("worker");
  await page.getByLabel("Prompt").fill(hidden.prompt);
  await app.button("More options").click();
  await page.getByLabel("Who sees it").selectOption("private");
  await app.button(/^Start task/).click();
  for (const each of [app, secondApp]) await expect(each.row(hidden)).toContainText("private");

  await rig.ok("PATCH", `/people/${other.id}`, { role: "operator" });
  await expect(secondApp.row(hidden)).toBeHidden();
  await expect(secondApp.inbox).not.toContainText("Secret?");
  await expect(app.inbox).toContainText("Secret?");

  await app.row(shared).click();
  await expect(page.getByRole("note", { name: "Other is looking" })).toBeVisible();
  await expect(secondApp.page.getByRole("note", { name: "Starter is looking" })).toBeVisible();
  await secondApp.page.goto(rig.server.url + (await hidden.path()));
  await expect(secondApp.page.getByText("There is no such task")).toBeVisible();
  await expect(page.getByRole("note")).toBeHidden();
});

test("a role is saved once, after a confirmation, and so are an owner's invitation and its end", async ({
  page,
  app,
  rig,
}) => {
  const actions = async () => (await rig.list<AuditEntry>("/audit")).map(({ action, detail }) => `${action} ${detail}`);
  await app.open("/team");
  await join(rig, "Member", "viewer");
  const before = await actions();
  const role = page.getByLabel("Role of Member", { exact: true });
  async function chooseOwner(): Promise<void> {
    await role.focus();
    for (const key of ["ArrowDown", "ArrowDown", "Tab", "Enter"]) await page.keyboard.press(key);
    await expect(page.getByRole("dialog", { name: "Make Member an owner?" })).toBeVisible();
  }
  await chooseOwner();
  await page.keyboard.press("Enter");
  await expect(role).toHaveValue("viewer");
  await expect(role).toBeFocused();
  await page.getByLabel("Role to invite to").selectOption("Owner");
  await app.button("Make an invitation").click();
  await app.button("Do not invite").click();
  expect(await actions()).toEqual(before);

  await chooseOwner();
  await app.button("Make them an owner").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(role).toHaveValue("owner");
  await app.button("Make an invitation").click();
  await app.button("Invite an owner").click();
  await app.button("Revoke the invitation as owner").click();
  await app.button("Revoke it").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(await actions()).toEqual([
    "invitation.revoked As owner",
    "invitation.made As owner",
    "role.changed Member (member@example.com), from viewer to owner",
    ...before,
  ]);
});

test("a demoted owner's browser forgets others' private runs, open or not, and keeps their other drafts", async ({
  page,
  app,
  rig,
}) => {
  const member = await join(rig, "Member", "owner");
  const setRole = (role: string) => rig.ok("PATCH", `/people/${member.id}`, { role });
  const hidden = await rig.start([{ calls: [ask("Secret question?")] }], { private: true });
  const shared = await rig.start([{ gate: new Gate() }]);
  const stored = () => page.evaluate(() => JSON.stringify(localStorage));
  await app.openAs(member, shared);
  await app.composer.fill("A draft to keep");

  for (const isOpen of [true, false]) {
    await setRole("owner");
    await app.switchTo(hidden);
    await app.composer.fill("Secret draft");
    await app.inbox.getByLabel("Write an answer").fill("Secret answer");
    expect(await stored()).toMatch(/Secret question/);
    if (!isOpen) await page.goto("about:blank");
    await setRole("operator");
    if (!isOpen) await app.openAs(member, hidden);
    await expect(page.getByText("There is no such task")).toBeVisible();
    await expect.poll(stored).not.toContain("Secret");
    await app.switchTo(shared);
    await expect(app.composer).toHaveValue("A draft to keep");
    expect(await page.content()).not.toContain("Secret");
  }
});

test("a pasted link signs in or joins, whatever spaces it has", async ({ page, app, rig }) => {
  async function paste(link: string): Promise<void> {
    await page.goto(`${rig.server.url}/login`);
    await page.getByLabel("Link or token").fill(`  ${link.slice(0, 12)} ${link.slice(12, -9)} ${link.slice(-9)} `);
    await app.button("Sign in").click();
  }
  await paste(`${rig.server.url}/join#${await invite(rig, "viewer")}`);
  await expect(page.getByText("You are invited as a viewer")).toBeVisible();
  await paste(rig.server.link);
  await expect(app.connection).toHaveText("Live");
});

test("single sign-on turns a stranger away, and lets them join with an invitation", async ({ page, app, rig }) => {
  const provider = new IdentityProvider();
  provider.identities.set("one", { email: "one@example.com", name: "Newcomer" });
  await provider.open(rig.server.url);
  await rig.reconfigure({ public_url: rig.server.url, oidc: await provider.settings() });

  await page.goto(rig.server.url);
  await app.button("Sign in with Example ID").click();
  await page.getByLabel("Subject").fill("one");
  await app.button("Continue").click();
  await expect(page.getByRole("main").getByRole("alert")).toContainText("That identity has no account here");
  await page.goto(`${rig.server.url}/join#${await invite(rig, "viewer")}`);
  await app.button("Join with Example ID").click();
  await page.getByRole("link", { name: "Newcomer" }).click();
  await expect(page.getByText("You can sign in with Example ID.")).toBeVisible();
  await provider.close();
});

for (const viewport of [
  { width: 1440, height: 900 },
  { width: 390, height: 844 },
]) {
  test.describe(`${viewport.width} wide`, () => {
    test.use({ viewport });

    test("axe finds no violation on the team's screens", async ({ page, app, rig }) => {
      test.slow();
      async function check(text: string | RegExp): Promise<void> {
        await page.getByText(text).filter({ visible: true }).first().waitFor();
        expect.soft(await violationsOn(page), String(text)).toEqual([]);
      }
      const member = await join(rig, "Second person", "operator");
      const task = await member.start([{ calls: [ask("Which?", ["This", "That"])] }], { private: true });
      await task.question();
      await member.ok("POST", await task.path("/messages"), { text: "Keep to the API package." });
      (await member.connect()).socket.emit("watch", await task.id());

      await page.goto(`${rig.server.url}/login`);
      await page.getByText("I run this server").click();
      await check("TILLER_TOKEN");
      await page.goto(`${rig.server.url}/join#${await invite(rig, "viewer")}`);
      await check("You are invited");
      await app.open("/team");
      await app.button("Make an invitation").click();
      await check("Copy this link");
      await page.getByLabel("Role of Second person", { exact: true }).selectOption("Owner");
      await app.button("Save the role of Second person").click();
      await check("They become an owner");
      await app.open("/audit");
      await check("Keep to the API");
      await app.open("/account");
      await check("Name and email");
      await app.open("/settings");
      await page.getByLabel("Name of a new token").fill("Agent");
      await page.getByLabel("What it may do").selectOption("attach");
      await app.button("Make a token").click();
      await check("Set these where your agent runs");
      await app.open(task);
      await page.getByRole("note", { name: "Second person is looking" }).waitFor();
      await check("Keep to the API");

      await rig.ok("PATCH", `/people/${member.id}`, { role: "viewer" });
      await page.request.post(`${rig.server.url}/api/login`, { data: { email: member.email, password: PASSWORD } });
      await page.reload();
      await check("You are a viewer");
    });
  });
}
