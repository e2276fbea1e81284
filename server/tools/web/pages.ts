import { LRUCache } from "lru-cache";
import { maskSecrets } from "@/server/config/mask";
import type { Settings } from "@/server/config/settings";
import type { HostsPort } from "@/server/core/ports";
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

type Reader = { taskId: string; signal: AbortSignal };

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
  recall(address: string, { taskId }: Reader): WebPage | undefined {
    return this.kept.get(`${taskId} ${address}`);
  }

  async fetch(address: string, { taskId, signal }: Reader): Promise<WebPage | WebImage> {
    const reach = async (host: string, port: number) => {
      const reached = await this.hosts.reach({ taskId, host, port, from: "fetch", signal });
      if (reached.error) throw new ToolError(reached.error.message);
      return reached.value;
    };
    const { proxy } = this.settings.current();
    const { url, status, contentType, bytes } = await download(address, { proxy, signal, reach });
    if (status === 200 && /^image\/(?!svg)/i.test(contentType)) return { url: url.href, image: bytes };
    const { text, isHtml } = decode(bytes, contentType);
    const readable = isHtml ? await this.html.read(text, url.href, signal) : text;
    // It is masked before it is cut into parts, since a cut could divide a secret.
    const page = { url: url.href, status, text: maskSecrets(this.settings.config, readable) };
    this.kept.set(`${taskId} ${address}`, page);
    return page;
  }
}
