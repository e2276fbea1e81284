import { hash, randomBytes, timingSafeEqual } from "node:crypto";

const TOKEN_LENGTH = 32;

export const newToken = (): string => randomBytes((TOKEN_LENGTH * 6) / 8).toString("base64url");

/** What is stored of a token. */
export const fingerprint = (token: string): string => hash("sha256", token);

/**
 * The fingerprint of a link's token, from the token or the whole link as a person pasted it. Terminals, mail and chat
 * wrap a link, and leave spaces, invisible characters and punctuation in it or after it.
 */
export function linkDigest(pasted: string): string {
  const joined = pasted.replaceAll(/%[\da-f]{2}|[^\w#-]/gi, "");
  return fingerprint(joined.slice(joined.lastIndexOf("#") + 1).slice(0, TOKEN_LENGTH));
}

const digest = (token: string): Buffer => hash("sha256", token, "buffer");

export const isSameToken = (given: string, expected: string | null): boolean =>
  expected !== null && timingSafeEqual(digest(given), digest(expected));

/** The token in an Authorization header. Null if there is no header, and empty if it is not a bearer token. */
export const bearerIn = (authorization: string | null): string | null =>
  authorization === null ? null : (/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "");
