import PQueue from "p-queue";
import pRetry, { AbortError } from "p-retry";
import type { Logger } from "pino";
import { fetchThrough } from "@/server/config/proxy";
import type { Settings } from "@/server/config/settings";
import { errorText } from "@/server/core/refusal";
import type { Delivery } from "@/server/core/setup";
import { privateTo } from "@/server/core/team";
import type { Bus } from "@/server/live/bus";
import { alertFor, type Alert, type AlertRequest } from "./alerts";
import type { Push } from "./push";
import { webhookRequest } from "./webhook";

const MOST_WAITING = 1000;
const RETRIES = 4;
const TIMEOUT_MS = 10_000;

/** Tells people who are away. It never delays a task: a delivery that keeps failing is logged and dropped. */
export class Notifier {
  private readonly queue = new PQueue({ concurrency: 8 });
  private readonly closing = new AbortController();

  constructor(private readonly parts: { bus: Bus; push: Push; settings: Settings; log: Logger; url: string }) {
    const { bus, log } = parts;
    bus.subscribeToOwn((task, events) => {
      for (const alert of events.flatMap((event) => alertFor(task, event) ?? [])) {
        if (this.queue.size >= MOST_WAITING)
          return log.warn({ taskId: task.id }, "A notification was dropped, since too many are waiting");
        this.queue
          .add(async () => {
            for (const failed of (await this.send(alert, RETRIES, privateTo(task))).filter(({ error }) => error))
              log.warn(failed, "A notification was not delivered");
          })
          .catch((error: unknown) => log.error({ err: error }, "A notification could not be sent"));
      }
    });
  }

  test(): Promise<Delivery[]> {
    return this.send(
      {
        id: `test-${Date.now()}`,
        type: "test",
        taskId: null,
        title: "A test from Tiller",
        body: "Notifications reach you here.",
      },
      0,
      null,
    );
  }

  close(): Promise<void> {
    this.queue.clear();
    this.closing.abort();
    return this.queue.onIdle();
  }

  /** `account` is the one that the alert's task is private to, if any. */
  private async send(alert: Alert, retries: number, account: string | null): Promise<Delivery[]> {
    const { push, settings, url: ownUrl } = this.parts;
    const { webhooks, publicUrl } = settings.current();
    const path = alert.type === "needs_you" || !alert.taskId ? "/inbox" : `/tasks/${alert.taskId}`;
    const link = (publicUrl?.origin ?? ownUrl) + path;
    const recipients = [
      // Anyone may read what a webhook gets, so none is told of a private task.
      ...(account ? [] : webhooks).map((webhook) => ({
        url: webhook.url,
        build: () => webhookRequest(webhook, alert, link),
      })),
      ...(await push.recipients(alert, path, account)),
    ];
    return Promise.all(
      recipients.map(async ({ url, build }) => {
        const error = await pRetry(() => this.post(build()), { retries, signal: this.closing.signal }).then(
          () => null,
          errorText,
        );
        return { to: new URL(url).host, error };
      }),
    );
  }

  private async post({ url, headers, body, onGone }: AlertRequest): Promise<void> {
    const signal = AbortSignal.any([this.closing.signal, AbortSignal.timeout(TIMEOUT_MS)]);
    const fetch = fetchThrough(this.parts.settings.config.proxy);
    const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "manual" }).catch(
      (cause: unknown) => {
        throw new Error("It could not be reached.", { cause });
      },
    );
    await response.body?.cancel();
    const { ok, status } = response;
    if (status === 404 || status === 410) await onGone?.();
    if (!ok)
      throw status === 429 || status >= 500
        ? new Error(`It answered ${status}.`)
        : new AbortError(`It answered ${status}.`);
  }
}
