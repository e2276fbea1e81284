import { afterAll, beforeEach, expect, test } from "vitest";
import { listen } from "@/test/support/http";
import "@/test/support/loopback-names.js";
import { behindProxy, startProxy } from "@/test/support/proxy";
import type { Environment } from "./environment";
import { fetchThrough, proxyNote, readProxySettings } from "./proxy";

const proxy = await startProxy();
const site = await listen(async (_, response) => response.end("hello"));
const url = `${site.url}/page`;

beforeEach(() => {
  proxy.seen.length = 0;
});
afterAll(() => {
  proxy.close();
  site.close();
});

const get = async (env: Environment, address: string) => (await fetchThrough(readProxySettings(env))(address)).text();

test.each(["HTTP_PROXY", "http_proxy"])("%s carries a request, with its login", async (name) => {
  expect(await get({ [name]: proxy.url.replace("http://", "ann:p%40ss@") }, behindProxy(url))).toBe("hello");
  expect(proxy.seen).toEqual([`GET ${behindProxy(url)}`]);
  expect(proxy.logins.at(-1)).toBe(`Basic ${btoa("ann:p@ss")}`);
});

test.each(["HTTPS_PROXY", "https_proxy"])("%s is asked for a tunnel", async (name) => {
  await expect(get({ [name]: proxy.url }, "https://behind-proxy.invalid/")).rejects.toThrow("fetch failed");
  expect(proxy.seen).toEqual(["CONNECT behind-proxy.invalid:443"]);
});

test.each([
  ["127.0.0.1", {}],
  ["localhost", {}],
  ["api.inside.invalid", { NO_PROXY: "10.0.0.0/8, 10.0.0.0/99, .inside.invalid" }],
  ["api.inside.invalid", { no_proxy: "*" }],
])("%s is reached directly with %j", async (host, env) => {
  expect(await get({ HTTP_PROXY: proxy.url, ...env }, behindProxy(url, host))).toBe("hello");
  expect(proxy.seen).toEqual([]);
});

test("NO_PROXY takes ranges, and every loopback address is left out", () => {
  const settings = readProxySettings({ HTTP_PROXY: "proxy:3128", NO_PROXY: "10.0.0.0/8,fd00::/8" });
  const hosts = ["10.1.2.3", "[fd00::1]", "127.0.0.2", "[::1]", "192.0.2.1"];
  expect(hosts.filter((host) => proxyNote(settings, `http://${host}`))).toEqual(["192.0.2.1"]);
});

test("a proxy that is no address is named, without its value", () => {
  expect(() => readProxySettings({ https_proxy: "ftp://ann:secret@proxy" })).toThrow(/^HTTPS_PROXY must be an http/);
});
