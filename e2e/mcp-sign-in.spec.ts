import { Gate } from "@/test/support/gate";
import { ProtectedMcp } from "@/test/support/protected-mcp";
import { join } from "@/test/support/team";
import { expect, test, violationsOn } from "./fixtures";

test.use({ needsNewServer: true });

test("an owner signs in to an MCP server at another site, and out again", async ({ page, app, secondApp, rig }) => {
  const docs = await new ProtectedMcp().open(rig.server.url);
  await rig.reconfigure({ mcp_servers: { docs: { url: await docs.url() } } });
  const found = page.getByRole("region", { name: "Found on this machine" });
  await app.open("/settings");
  await expect(app.button("Test docs")).toBeVisible();
  await expect(app.button("Sign in to docs")).toHaveCount(0);
  await app.button("Test docs").click();
  await expect(found).toContainText("Needs a sign-in");

  await app.button("Sign in to docs").click();
  // The refusal can come before the page is live, and must outlast that.
  const overview = new Gate();
  await page.route("**/api/overview*", (route) => overview.pass().then(() => route.continue()));
  await app.button("Deny").click();
  await expect(found.getByRole("alert")).toContainText("access was denied there");
  overview.open();
  await expect(app.connection).toHaveText("Live");
  await expect(found.getByRole("alert")).toContainText("access was denied there");
  await app.button("Sign in to docs").press("Enter");
  await app.button("Allow").click();
  await expect(found.getByRole("status")).toContainText("Signed in to docs.");
  await expect(page).toHaveURL(`${rig.server.url}/settings`);
  await app.button("Test docs").click();
  await expect(found).toContainText(/Connected, 1 tool.*Signed in by Owner/);
  expect(await violationsOn(page)).toEqual([]);

  await secondApp.openAs(await join(rig, "Member", "operator"), await rig.start());
  await secondApp.page.goto(`${rig.server.url}/settings`);
  await expect(secondApp.page.getByText("Signed in by Owner")).toBeVisible();
  await expect(secondApp.button(/^Sign (in to|out of) /)).toHaveCount(0);

  await app.button("Sign out of docs").click();
  await expect(app.button("Sign in to docs")).toBeFocused();
  await expect(found).not.toContainText(/Signed in|Connected/);
  await docs.close();
});
