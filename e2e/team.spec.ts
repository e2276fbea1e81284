import type { Page } from "@playwright/test";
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
  await expect(guest.getByRole("main").getByRole("alert")).toContainText("name: must be");
  await guest.getByLabel("Name").fill("Guest");
  await secondApp.button("Join").click();
  await expect(guest.getByRole("link", { name: "Guest" })).toBeVisible();
  await guest.goto(invitation);
  await expect(guest.getByRole("heading")).toHaveText("This link does not work");

  await page.reload();
  await app.button("More for Guest").click();
  await app.button("Make a link that resets the password").click();
  await guest.goto(await linkOn(page));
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

  await app.open("/team");
  await page.getByLabel("Role of Member").selectOption("Operator");
  await expect(secondApp.button("Withdraw")).toBeVisible();
  await expect(secondApp.button(/^(Always|Edit)/)).toHaveCount(0);
  await secondApp.say("From the member.");
  await expect(secondApp.button("Edit")).toHaveCount(1);
  await secondApp.button("Deny").click();

  await app.open(task);
  await expect(app.transcript).toContainText(/Denied by Member.*You.*From the owner\..*Member.*From the member\./);
  await expect(secondApp.transcript).toContainText(/Denied by you.*Owner.*From the owner\..*You.*From the member\./);
  await app.open("/audit");
  await expect(page.getByRole("region", { name: "Newest first" })).toContainText(
    /Member denied a call.*Member sent a message.*From the member\..*Owner changed a role.*from viewer to operator/,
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
      await app.open("/audit");
      await check("Keep to the API");
      await app.open("/account");
      await check("Name and email");
      await app.open("/settings");
      await check("You and your team");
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
