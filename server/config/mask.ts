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
