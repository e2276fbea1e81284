import dns from "node:dns";

const { lookup } = dns;

/** @param {string} _name @param {unknown[]} rest */
const toLoopback = (_name, ...rest) => Reflect.apply(lookup, dns, ["127.0.0.1", ...rest]);

Object.assign(dns, { lookup: toLoopback });
