import { isIP, type LookupFunction } from "node:net";

/** Resolves a name to the addresses that were checked, so that a second answer from its DNS server is never used. */
export const pinnedLookup =
  (checked: (name: string) => string[]): LookupFunction =>
  (name, { all }, done) => {
    const found = checked(name).map((address) => ({ address, family: isIP(address) }));
    const [first] = found;
    // A socket is not ready for an answer until its lookup has returned.
    setImmediate(() => {
      if (first) done(null, all ? found : first.address, first.family);
      else done(Object.assign(new Error(`No address was found for ${name}`), { code: "ENOTFOUND" }), []);
    });
  };
