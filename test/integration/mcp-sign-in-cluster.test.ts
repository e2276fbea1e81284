import { expect, onTestFinished, test } from "vitest";
import { Cluster } from "@/test/support/cluster";
import { Gate, until } from "@/test/support/gate";
import { visitProvider } from "@/test/support/oidc";
import { newDatabase, Postgres } from "@/test/support/postgres";
import { ProtectedMcp } from "@/test/support/protected-mcp";
import { join } from "@/test/support/team";

const PUBLIC_URL = "https://tiller.invalid";

test("servers behind one public_url share a sign-in, its renewal and its end", async () => {
  const postgres = await new Postgres().open();
  onTestFinished(() => postgres.close());
  const docs = await new ProtectedMcp().open(PUBLIC_URL);
  onTestFinished(() => docs.close());
  const mcp_servers = { docs: { url: await docs.url() } };
  const config = () => ({ public_url: PUBLIC_URL, mcp_servers, permissions: {} });
  const cluster = await new Cluster(await newDatabase(postgres.url), ["both", "both"], { config }).open();
  onTestFinished(() => cluster.close());
  const owner = await join(cluster.rig, "Team owner", "owner");
  const checkOnBoth = () =>
    Promise.all([0, 1].map(async (index) => (await cluster.use(index).api("POST", "/mcp-servers/docs/check")).status));

  const headers = { ...owner.headers, origin: PUBLIC_URL };
  const begun = await fetch(`${cluster.server(0).url}/api/mcp-servers/docs/sign-in`, { method: "POST", headers });
  const back = new URL(await visitProvider(((await begun.json()) as { url: string }).url, "choice=allow"));
  expect(back.origin + back.pathname).toBe(`${PUBLIC_URL}/settings`);
  cluster.use(1);
  await owner.ok("POST", "/mcp-sign-ins", Object.fromEntries(back.searchParams));
  expect(await checkOnBoth()).toEqual([200, 200]);

  const gate = (docs.tokenEndpoint = new Gate());
  const before = docs.refusals;
  docs.refuseTokens();
  const checks = checkOnBoth();
  await until("both servers to be refused", () => docs.refusals === before + 2);
  gate.open();
  expect([await checks, gate.arrivals]).toEqual([[200, 200], 1]);

  await owner.ok("DELETE", "/mcp-servers/docs/sign-in");
  expect(await checkOnBoth()).toEqual([503, 503]);
});
