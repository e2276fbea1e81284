import { hash, randomBytes, timingSafeEqual } from "node:crypto";

export const newToken = (): string => randomBytes(24).toString("base64url");

/** What is stored of a token. */
export const fingerprint = (token: string): string => hash("sha256", token);

const digest = (token: string): Buffer => hash("sha256", token, "buffer");

export const isSameToken = (given: string, expected: string | null): boolean =>
  expected !== null && timingSafeEqual(digest(given), digest(expected));

/** The token in an Authorization header. Null if there is no header, and empty if it is not a bearer token. */
export const bearerIn = (authorization: string | null): string | null =>
  authorization === null ? null : (/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "");
