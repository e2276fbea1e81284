import { LRUCache } from "lru-cache";
import { maskSecrets } from "@/server/config/mask";
import type { Settings } from "@/server/config/settings";
import type { HostsPort, TaskPort } from "@/server/core/ports";
import { count, headline } from "@/server/core/text";
import { ToolError } from "@/server/tools/tool-error";
import { decode } from "./decode";
import { download } from "./download";
import { HtmlReader } from "./html";

const KEPT_MS = 15 * 60_000;
const KEPT_CHARACTERS = 20_000_000;

/** A reply as text, with the address that gave it after any redirects. */
export type WebPage = { url: string; status: number; text: string };

/** A reply that says that it is a picture. */
export type WebImage = { url: string; image: Buffer };

type Reader = { task: Pick<TaskPort, "state" | "transact">; signal: AbortSignal };

/** Fetches pages for tasks, and keeps each for a while, so that its task can read on in the same text. */
export class WebPages {
  private readonly html: HtmlReader;
  private readonly kept = new LRUCache<string, WebPage>({
    max: 200,
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: ({ text }) => text.length + 1,
    ttl: KEPT_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  constructor(
    private readonly settings: Settings,
    private readonly hosts: HostsPort,
    converterScript: string,
  ) {
    this.html = new HtmlReader(converterScript);
  }

  /** The page as this task last fetched it, if it is still kept. */
  recall(address: string, { task }: Reader): WebPage | undefined {
    return this.kept.get(`${task.state.id} ${address}`);
  }

  async fetch(address: string, { task, signal }: Reader): Promise<WebPage | WebImage> {
    const taskId = task.state.id;
    const reach = async (host: string, port: number) => {
      const reached = await this.hosts.reach({ taskId, host, port, from: "fetch", signal });
      if (reached.error) throw new ToolError(reached.error.message);
      await task.transact((scope) => scope.apply(scope.self(), { type: "noteReached", host: `${host}:${port}` }));
      return reached.value;
    };
    const { proxy } = this.settings.current();
    const { url, status, contentType, bytes } = await download(address, { proxy, signal, reach });
    if (status === 200 && /^image\/(?!svg)/i.test(contentType)) return { url: url.href, image: bytes };
    const decoded = await decode(bytes, contentType);
    if (!decoded) throw unreadable(status, contentType, bytes);
    const { text, isHtml } = decoded;
    const readable = isHtml ? await this.html.read(text, url.href, signal) : text;
    // It is masked before it is cut into parts, since a cut could divide a secret.
    const page = { url: url.href, status, text: maskSecrets(this.settings.config, readable) };
    this.kept.set(`${taskId} ${address}`, page);
    return page;
  }
}

function unreadable(status: number, contentType: string, bytes: Buffer): ToolError {
  const what = `${headline(contentType, 100) || "binary data"} (${count(bytes.length, "byte")})`;
  return new ToolError(
    status === 200
      ? `The reply is ${what}. web_fetch reads only HTML, text, JSON and images.`
      : `The reply is HTTP ${status}, with ${what}.`,
  );
}
