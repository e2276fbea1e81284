type HasSecrets = { secrets: string[] };

/** What stands in for a secret. */
export const MASK = "[masked]";

/** A very short value, such as a local server's placeholder key, would mask ordinary words. */
export const isLongEnoughToMask = ({ length }: string): boolean => length >= 12;

export const maskSecrets = ({ secrets }: HasSecrets, text: string): string =>
  secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);

const SHORTEST_FRAGMENT = 4;

/**
 * Masks the secrets in the tail of a running command's output, including one that either end of the tail cuts through.
 */
export function maskOutputTail(config: HasSecrets, tail: string): string {
  let text = maskSecrets(config, tail);
  for (const secret of config.secrets) {
    for (let length = secret.length - 1; length >= SHORTEST_FRAGMENT; length -= 1) {
      if (text.startsWith(secret.slice(-length))) text = MASK + text.slice(length);
      if (text.endsWith(secret.slice(0, length))) text = text.slice(0, -length) + MASK;
    }
  }
  return text;
}

/** Enough for a few renewals of a pair of tokens. Older ones have expired. */
const KEPT_OF_AN_ISSUER = 8;

/** Adds the secrets that Tiller is given while it runs, such as an MCP server's tokens, to those in force. */
export class IssuedSecrets {
  private readonly byIssuer = new Map<string, string[]>();

  constructor(private readonly inForce: () => HasSecrets) {}

  add(issuer: string, secrets: (string | undefined)[]): void {
    const known = this.byIssuer.get(issuer) ?? [];
    const latest = secrets.filter((secret) => secret !== undefined).filter(isLongEnoughToMask);
    const config = this.inForce();
    const all = [...new Set([...latest, ...known])];
    const dropped = all.splice(KEPT_OF_AN_ISSUER);
    this.byIssuer.set(issuer, all);
    config.secrets = [...new Set([...config.secrets, ...all])].filter((secret) => !dropped.includes(secret));
  }

  /** Adds them all again, to a configuration that has just been loaded. */
  restore(): void {
    for (const issuer of this.byIssuer.keys()) this.add(issuer, []);
  }
}
