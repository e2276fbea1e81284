import { getStreamAsBuffer, MaxBufferError } from "get-stream";
import { fetch } from "undici";
import { pinnedDispatcher, proxyNote, type ProxySettings } from "@/server/config/proxy";
import { LIMITS } from "@/server/core/limits";
import { errorText } from "@/server/core/refusal";
import { headline } from "@/server/core/text";
import { TimeLimit } from "@/server/tools/time-limit";
import { ToolError } from "@/server/tools/tool-error";

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const LONGEST_URL = 8192;

const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;
const NOT_THE_SANDBOX = "That is Tiller's own machine. To reach a server that you started in the sandbox, use curl.";

const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Tiller)",
  accept: "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.7",
};

export type Download = { url: URL; status: number; contentType: string; bytes: Buffer };

type Options = {
  proxy: ProxySettings;
  signal: AbortSignal;
  /** Gives the addresses that may be used for a host, or throws. The time that it takes is not counted. */
  reach: (host: string, port: number) => Promise<string[]>;
};

/** Gets an address and follows its redirects. Each host on the way must pass `reach` first. */
export async function download(address: string, { proxy, signal, reach }: Options): Promise<Download> {
  let url = checkedUrl(address);
  const limit = new TimeLimit(LIMITS.fetchSeconds);
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
      const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
      const addresses = await limit.pausedFor(reach(url.hostname, port));
      const reply = await get(url, proxy, addresses, AbortSignal.any([signal, limit.signal])).catch(
        (cause: unknown) => {
          signal.throwIfAborted();
          throw new ToolError(explain(cause, url, proxy, limit.signal.aborted), { cause });
        },
      );
      if (typeof reply !== "string") return reply;
      url = checkedUrl(reply, url);
    }
  } finally {
    limit.cancel();
  }
  throw new ToolError(`The address redirects more than ${MAX_REDIRECTS} times.`);
}

/** With `from`, the address is where that one redirects to. */
function checkedUrl(address: string, from?: URL): URL {
  const url = URL.parse(address, from?.href);
  const subject = from ? `${from.host} redirects to an address that` : "The url";
  if (!url || !/^https?:$/.test(url.protocol))
    throw new ToolError(`${subject} is not a whole http or https address, such as https://example.com/page.`);
  if (url.username || url.password)
    throw new ToolError(`${subject} has a user name or a password in it. web_fetch sends no credentials.`);
  url.hash = "";
  if (url.href.length > LONGEST_URL) throw new ToolError(`${subject} is over ${LONGEST_URL} characters long.`);
  return url;
}

/** One request. It gives the reply, or the address that it redirects to. */
async function get(
  url: URL,
  proxy: ProxySettings,
  addresses: string[],
  signal: AbortSignal,
): Promise<Download | string> {
  const dispatcher = pinnedDispatcher(proxy, addresses);
  try {
    const { status, headers, body } = await fetch(url, {
      dispatcher,
      headers: HEADERS,
      redirect: "manual",
      signal,
    });
    const location = headers.get("location");
    // A header is read as Latin-1, and servers write addresses in UTF-8.
    if (REDIRECTS.has(status) && location) return Buffer.from(location, "latin1").toString();
    if (Number(headers.get("content-length")) > LIMITS.fetchedBytes) throw new MaxBufferError();
    // The body is already decompressed here, and is read no further than the limit.
    const bytes = body ? await getStreamAsBuffer(body, { maxBuffer: LIMITS.fetchedBytes }) : Buffer.alloc(0);
    return { url, status, contentType: headers.get("content-type") ?? "", bytes };
  } finally {
    await dispatcher.destroy();
  }
}

function explain(error: unknown, url: URL, proxy: ProxySettings, timedOut: boolean): string {
  if (error instanceof MaxBufferError)
    return `The reply from ${url.host} is over the limit of ${LIMITS.fetchedBytes / 2 ** 20} MiB.`;
  const reason = timedOut ? `it took more than ${LIMITS.fetchSeconds} seconds` : headline(rootCause(error), 300);
  const note = proxyNote(proxy, url.href) || (LOOPBACK.test(url.hostname) ? NOT_THE_SANDBOX : "");
  return `Could not fetch from ${url.host}: ${reason}. ${note}`.trim();
}

/** `fetch` says only that it failed, and keeps the reason among its causes. */
function rootCause(error: unknown): string {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  if (error instanceof Error && error.cause) return rootCause(error.cause);
  return errorText(error) === "bad port" ? "that port is reserved for another protocol" : errorText(error);
}
