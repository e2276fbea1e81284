import { hash, randomBytes } from "node:crypto";

// Ids are short, because models and people copy them.

export const newId = (): string => randomBytes(8).toString("hex");

export const derivedId = (...parts: (string | number)[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 16);

/** The id under which a retry sends an undelivered message again. */
export const copyIdOf = (messageId: string): string => derivedId("copy", messageId);
