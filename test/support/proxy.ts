import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";

/** A company's proxy, on loopback. Whatever host a request names, it goes to that port of this machine. It opens no tunnels. */
export async function startProxy() {
  /** The method and target of each request. */
  const seen: string[] = [];
  const logins: (string | undefined)[] = [];
  const server = createServer((incoming, outgoing) => {
    const { method, url = "", headers } = incoming;
    seen.push(`${method} ${url}`);
    logins.push(headers["proxy-authorization"]);
    const { port, pathname, search } = new URL(url);
    const onward = request({ host: "127.0.0.1", port, path: pathname + search, method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode ?? 502, reply.headers);
      reply.pipe(outgoing);
    });
    onward.on("error", () => outgoing.destroy());
    incoming.pipe(onward);
  });
  server.on("connect", ({ url }, socket) => {
    seen.push(`CONNECT ${url}`);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    seen,
    logins,
    close: () => void server.close().closeAllConnections(),
  };
}

/** The same port and path under a name that only the proxy can reach. */
export const behindProxy = (url: string, host = "behind-proxy.invalid"): string => url.replace("127.0.0.1", host);

/** For a server under test: every name is this machine, so a request that wrongly passes the proxy by stays here. */
export const LOOPBACK_NAMES = { NODE_OPTIONS: `--import=${new URL("loopback-names.js", import.meta.url).href}` };
