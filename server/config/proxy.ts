import { BlockList, isIP } from "node:net";
import { LRUCache } from "lru-cache";
import { Agent, buildConnector, EnvHttpProxyAgent, fetch, type Dispatcher } from "undici";
import type { Environment } from "./environment";
import { ConfigError } from "./files";
import { pinnedLookup } from "./pinned-lookup";

/** How requests leave this machine. An empty address means that there is no proxy. */
export type ProxySettings = { httpProxy: string; httpsProxy: string; noProxy: string };

export function readProxySettings(env: Environment): ProxySettings {
  return {
    httpProxy: proxyAddress(env, "HTTP_PROXY"),
    httpsProxy: proxyAddress(env, "HTTPS_PROXY"),
    noProxy: inEitherCase(env, "NO_PROXY"),
  };
}

const inEitherCase = (env: Environment, name: string): string => (env[name.toLowerCase()] || env[name] || "").trim();

function proxyAddress(env: Environment, name: string): string {
  const written = inEitherCase(env, name);
  if (!written) return "";
  // undici's socks5 leaves names to the proxy, which is what curl's socks5h asks for.
  const url = URL.parse(written.includes("://") ? written.replace(/^socks5h:/i, "socks5:") : `http://${written}`);
  if (url && /^(https?|socks5?):$/.test(url.protocol)) return url.href;
  throw new ConfigError(`${name} must be an http, https or socks5 address, such as http://proxy.example.com:3128.`);
}

/** For someone who is told that an address did not answer. It is empty unless a proxy may have been in the way. */
export function proxyNote({ httpProxy, httpsProxy, noProxy }: ProxySettings, address: string): string {
  const proxy = (address.startsWith("https:") && httpsProxy) || httpProxy;
  if (!proxy || bypassCheck(noProxy)(address)) return "";
  return `Requests go through the proxy at ${new URL(proxy).host}, unless NO_PROXY lists their host.`;
}

const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");

const THIS_MACHINE = "127.0.0.0/8,0.0.0.0/32,::1/128";

/** Whether an address is on this machine, or in a range that NO_PROXY lists. undici matches that list's names, but not its ranges. */
function bypassCheck(noProxy: string): (url: string) => boolean {
  const ranges = new BlockList();
  for (const [, address = "", bits] of `${THIS_MACHINE},${noProxy}`.matchAll(/([\da-f.:]+)\/(\d+)/gi)) {
    const longest = isIP(address) === 6 ? 128 : 32;
    if (isIP(address) && Number(bits) <= longest) ranges.addSubnet(address, Number(bits), familyOf(address));
  }
  return (url) => {
    const hostname = URL.parse(url)?.hostname.replaceAll(/[[\]]/g, "") ?? "";
    return isIP(hostname) ? ranges.check(hostname, familyOf(hostname)) : /(^|\.)localhost\.?$/.test(hostname);
  };
}

/** Connections outlive a reload of the configuration, unless it changes the proxy. */
const dispatchers = new LRUCache<string, Dispatcher>({ max: 4 });

/** Sends each request through the proxy that applies to it. It sets no time limit on a reply: give each request its own. */
export function dispatcherFor(proxy: ProxySettings): Dispatcher {
  const key = JSON.stringify(proxy);
  const dispatcher = dispatchers.get(key) ?? newDispatcher(proxy);
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

/**
 * Like `dispatcherFor`, but a request that takes no proxy connects only to these addresses, whatever its name resolves
 * to by then. Destroy it after use.
 */
export function pinnedDispatcher(proxy: ProxySettings, addresses: string[]): Dispatcher {
  return newDispatcher(proxy, { connect: buildConnector({ lookup: pinnedLookup(() => addresses) }) });
}

const NO_TIME_LIMITS = { headersTimeout: 0, bodyTimeout: 0 };

/** `connect` opens the connections that take no proxy. */
function newDispatcher(proxy: ProxySettings, options: { connect?: buildConnector.connector } = {}): Dispatcher {
  const direct = new Agent({ ...NO_TIME_LIMITS, ...options });
  if (!proxy.httpProxy && !proxy.httpsProxy) return direct;
  const bypasses = bypassCheck(proxy.noProxy);
  // Most proxies open tunnels only for https, so plain http is forwarded.
  return new EnvHttpProxyAgent({ ...proxy, ...options, proxyTunnel: false }).compose(
    (proxied) => (request, handler) =>
      bypasses(String(request.origin))
        ? direct.dispatch(request, handler)
        : proxied({ ...NO_TIME_LIMITS, ...request }, handler),
  );
}

/** `fetch`, by way of `dispatcherFor`. It takes an address, not a `Request`. */
export function fetchThrough(proxy: ProxySettings): typeof globalThis.fetch {
  const dispatcher = dispatcherFor(proxy);
  const through = (url: string | URL, init?: object) => fetch(url, { ...init, dispatcher });
  return through as unknown as typeof globalThis.fetch;
}
