import { spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import type { Duplex, Readable } from "node:stream";
import { createHttpProxyServer } from "@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js";
import {
  canonicalizeHost,
  isValidHost,
  resolveParentProxy,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { generateProxyEnvVars } from "@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-utils.js";
import { pinnedLookup } from "@/server/config/pinned-lookup";
import type { ProxySettings } from "@/server/config/proxy";
import type { Result } from "@/server/core/refusal";

const PROXY_PORT = 3128;
const OWN_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0";

/** A loopback on which nothing runs has no state, so it is closed after this long, and made again when needed. */
const IDLE_MS = 30_000;

/** Asks whether a command may reach a host. The signal aborts if its client stops waiting. */
export type Reach = (host: string, port: number, signal: AbortSignal) => Promise<Result<string[]>>;

/** A command's place in its task's network. `enter` is the start of a command line that runs a program in it. */
export type Membership = { enter: string; env: Record<string, string>; leave: () => void };

const networks = new Map<string, TaskNetwork>();

/** Lets a command into the network with this key, which is made if it is not there. */
export async function joinNetwork(key: string, id: number, reach: Reach, upstream: ProxySettings): Promise<Membership> {
  const network = networks.get(key) ?? new TaskNetwork(() => networks.get(key) === network && networks.delete(key));
  networks.set(key, network);
  return network.join(String(id), reach, upstream);
}

export function closeNetworks(): void {
  for (const network of networks.values()) network.close();
}

/**
 * The network of one task's commands: a namespace that has only a loopback. A relay holds it open, and passes one port
 * on to a proxy of the task's own, which is the only way out. Each command names itself in the proxy's credentials.
 */
class TaskNetwork {
  /** `addresses` has what was checked, for each host and port that the command may reach. */
  private readonly members = new Map<string, { reach: Reach; addresses: Map<string, string[]> }>();
  private readonly token = randomBytes(16).toString("hex");
  private readonly options: Parameters<typeof createHttpProxyServer>[0];
  private readonly proxy: Server;
  private readonly pid: Promise<number>;
  private relay: ChildProcess | undefined;
  private idle: NodeJS.Timeout | undefined;

  constructor(private readonly onClose: () => void) {
    this.options = {
      proxyAuthToken: this.token,
      filter: (port, host, socket, member, explain) => this.allows(member, host, port, socket, explain),
      lookupFor: (port, member = "") =>
        pinnedLookup((host) => this.members.get(member)?.addresses.get(`${host} ${port}`) ?? []),
    };
    this.proxy = createHttpProxyServer(this.options);
    // A request's body is not read while a person decides.
    this.proxy.requestTimeout = 0;
    this.pid = this.open();
  }

  async join(member: string, reach: Reach, { httpProxy, httpsProxy, noProxy }: ProxySettings): Promise<Membership> {
    clearTimeout(this.idle);
    this.members.set(member, { reach, addresses: new Map() });
    this.options.parentProxy = resolveParentProxy({ http: httpProxy, https: httpsProxy, noProxy });
    const pid = await this.pid.catch((error: unknown) => {
      this.close();
      throw error;
    });
    const leave = () => {
      this.members.delete(member);
      if (this.members.size === 0) this.idle = setTimeout(() => this.close(), IDLE_MS);
    };
    return { enter: `nsenter --target ${pid} --user --net --preserve-credentials`, env: this.envOf(member), leave };
  }

  close(): void {
    this.onClose();
    this.relay?.kill("SIGKILL");
    this.proxy.close().closeAllConnections();
  }

  /** Gives the id of a process in the namespace, once the relay listens. */
  private async open(): Promise<number> {
    // A socket's path has at most 107 bytes, so this one is relative.
    const socket = `sockets/${randomBytes(8).toString("hex")}`;
    await once(this.proxy.listen(socket), "listening");
    const sandbox = "--unshare-user --unshare-net --unshare-pid --die-with-parent --dev-bind / / --info-fd 3".split(
      " ",
    );
    const listen = `TCP4-LISTEN:${PROXY_PORT},bind=127.0.0.1,fork,reuseaddr,backlog=4096`;
    const relay = spawn("bwrap", [...sandbox, "socat", "-d", "-d", listen, `UNIX-CONNECT:${socket}`], {
      stdio: ["ignore", "ignore", "pipe", "pipe"],
    });
    this.relay = relay.on("exit", () => this.close());
    const [pid] = await Promise.all([
      printed(relay, relay.stdio[3] as Readable, /"child-pid": (\d+)\D/),
      printed(relay, relay.stderr as Readable, /(listening on)/),
    ]);
    return Number(pid);
  }

  private envOf(member: string): Record<string, string> {
    // With a SOCKS port, the library also sends git's ssh through the HTTP proxy. Nothing here speaks SOCKS.
    const variables = generateProxyEnvVars(PROXY_PORT, PROXY_PORT, undefined, this.token, true, member)
      .filter((variable) => !variable.includes("socks5h:"))
      .map((variable) => variable.replace("localhost:", "127.0.0.1:").split(/=(.*)/s, 2));
    // The library would keep private addresses from the proxy too, and nobody would be asked about them.
    return { ...Object.fromEntries(variables), NO_PROXY: OWN_LOOPBACK, no_proxy: OWN_LOOPBACK };
  }

  private async allows(name = "", named: string, port: number, socket: Duplex, explain?: (reason: string) => void) {
    const member = this.members.get(name);
    const host = isValidHost(named) ? canonicalizeHost(named) : undefined;
    if (!member || !host) return false;
    const client = new AbortController();
    const giveUp = () => client.abort();
    socket.once("close", giveUp);
    const addresses = await member.reach(host, port, client.signal).finally(() => socket.off("close", giveUp));
    if (addresses.error) explain?.(addresses.error.message);
    else member.addresses.set(`${host} ${port}`, addresses.value);
    return !addresses.error;
  }
}

/** Gives the pattern's first group, once the relay has printed it. It rejects with what was printed, if the relay ends. */
function printed(relay: ChildProcess, stream: Readable, pattern: RegExp): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = "";
    let found: string | undefined;
    stream.setEncoding("utf8").on("data", (more: string) => {
      if (found) return;
      text += more;
      found = pattern.exec(text)?.[1];
      if (found) resolve(found);
    });
    relay.on("error", reject).on("close", () => reject(new Error(`The sandbox's network could not be made. ${text}`)));
  });
}
