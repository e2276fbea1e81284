import { expect, test } from "vitest";
import { until } from "@/test/support/gate";
import { TOKEN } from "@/test/support/process";
import { ask, type Rig } from "@/test/support/rig";
import { ownRig } from "@/test/support/use-rig";

const METRICS_TOKEN = "dummy-metrics-token-0123456789";

const get = (rig: Rig, path: string, token: string) =>
  fetch(rig.server.url + path, { headers: { authorization: `Bearer ${token}` } });

test("metrics count receipts and latencies, for their own token alone, which opens nothing else", async () => {
  const rig = await ownRig({ env: { TILLER_METRICS_TOKEN: METRICS_TOKEN } });
  const task = await rig.start([{ calls: [ask("Go?")] }, { calls: [ask("Again?")] }]);
  await task.question();
  await task.send("Only src.");
  await task.answer({ text: "Go." });
  await task.question();
  const lines = async () => (await (await get(rig, "/metrics", METRICS_TOKEN)).text()).split("\n");
  await until("the delivery", async () => (await lines()).includes("tiller_message_latency_seconds_count 1"));
  expect(await lines()).toEqual(
    expect.arrayContaining([
      'tiller_question_latency_seconds_count{kind="question",by="person"} 1',
      'tiller_messages_total{status="delivered"} 1',
      'tiller_tokens_total{direction="input"} 20',
      'tiller_live_tasks{status="waiting_for_answer"} 1',
      "tiller_storage_outage 0",
    ]),
  );
  const refused = [await get(rig, "/metrics", TOKEN), await get(rig, "/api/tasks", METRICS_TOKEN)];
  expect(refused.map(({ status }) => status)).toEqual([401, 401]);
});

test("there are none without a token", async () => {
  expect((await get(await ownRig(), "/metrics", TOKEN)).status).toBe(404);
});
