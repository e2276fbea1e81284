import dns from "node:dns";
import { promisify } from "node:util";
import ipaddr from "ipaddr.js";

/**
 * The one way to write a host, as in an address: in lower case, with an IPv6 address in brackets, and with an IPv4
 * address in dotted decimals however it was given. Null if it is no host.
 */
export function canonicalHost(host: string): string | null {
  const bare = withoutBrackets(host);
  if (ipaddr.IPv6.isValid(bare) && !bare.includes("%")) {
    const address = ipaddr.process(bare);
    return address.kind() === "ipv6" ? `[${address.toString()}]` : address.toString();
  }
  const name = /[\s/\\@:?#]/.test(host) ? undefined : URL.parse(`http://${host}`)?.hostname.replace(/\.$/, "");
  return name && /^[\w.-]{1,253}$/.test(name) ? name : null;
}

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

/** Whether a host is an IP address that is not on the public internet, or is `localhost`. */
export function isPrivate(host: string): boolean {
  const bare = withoutBrackets(host);
  return host === "localhost" || (ipaddr.isValid(bare) && ipaddr.process(bare).range() !== "unicast");
}

/** A host's IP addresses. There are none if this machine cannot resolve its name. */
export const addressesOf = (host: string): Promise<string[]> =>
  promisify(dns.lookup)(withoutBrackets(host), { all: true }).then(
    (found) => found.map(({ address }) => address),
    () => [],
  );
