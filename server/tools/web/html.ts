import { once } from "node:events";
import { Worker } from "node:worker_threads";
import PQueue from "p-queue";

const CONVERT_MS = 15_000;
const CONVERT_MEGABYTES = 512;
const PAGES_AT_ONCE = 2;

/** Characters that show nothing, with which a page could tell a model what no person sees. */
const INVISIBLE = /[\u00AD\u200B\u2060\uFEFF\u{E0000}-\u{E007F}]/gu;

/** No alternative can fail once it has read far, so this takes linear time on any page. */
const MARKUP = /<!--[^]*?(?:-->|$)|<(script|style|template|svg)\b[^]*?(?:<\/\1[^<>]*>?|$)|<[!/a-z][^<>]*>?/gi;
const LINE_ENDS = /^<\/?(p|div|br|li|tr|h\d|pre|title)\b/i;

const NOT_CONVERTED = "(This page could not be turned into Markdown, so only its tags were removed.)";

/** Turns pages into Markdown in threads, so that no page can stall the server or use up its memory. */
export class HtmlReader {
  private readonly queue = new PQueue({ concurrency: PAGES_AT_ONCE });

  /** `script` is the built `page-converter.ts`. */
  constructor(private readonly script: string) {}

  async read(html: string, url: string, signal: AbortSignal): Promise<string> {
    const text = await this.queue
      .add(() => this.convert(html, url, AbortSignal.any([signal, AbortSignal.timeout(CONVERT_MS)])), { signal })
      .catch(() => {
        signal.throwIfAborted();
        return `${NOT_CONVERTED}\n\n${withoutTags(html)}`;
      });
    return text.replaceAll(INVISIBLE, "");
  }

  private async convert(html: string, url: string, signal: AbortSignal): Promise<string> {
    const resourceLimits = { maxOldGenerationSizeMb: CONVERT_MEGABYTES };
    const worker = new Worker(this.script, { workerData: { html, url }, resourceLimits, env: {}, execArgv: [] });
    try {
      const [markdown] = await once(worker, "message", { signal });
      return markdown as string;
    } finally {
      // A thread can still fail while it is being ended, and nothing else listens by then.
      worker.on("error", () => {});
      await worker.terminate();
    }
  }
}

const withoutTags = (html: string): string =>
  html
    .replaceAll(MARKUP, (tag) => (LINE_ENDS.test(tag) ? "\n" : " "))
    .replaceAll(/\s+/g, (space) => (space.includes("\n") ? "\n" : " "))
    .trim();
