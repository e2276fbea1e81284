import { hash } from "node:crypto";
import type { Environment } from "./environment";

// A key that is entered in the dashboard is tied to its address, so whoever changes the address later, and however, the
// key does not follow. Where Tiller chooses the key's variable, that name ends in a digest of the address. A variable
// whose name is given, such as ANTHROPIC_API_KEY, has a second variable beside it, which records the address.

const BOUND = /^TILLER_KEY_\w+_([0-9A-F]{12})$/;

const digestOf = (text: string): string => hash("sha256", text).slice(0, 12).toUpperCase();

/** The variable for a key that only this address may be sent. */
export const boundVariable = (provider: string, address: string): string =>
  `TILLER_KEY_${provider.slice(0, 32).toUpperCase().replaceAll("-", "_")}_${digestOf(address)}`;

export const isBoundVariable = (variable: string): boolean => BOUND.test(variable);

/** The variable that records which address the key in `keyVariable` was entered for. */
export const addressVariable = (keyVariable: string): string => `TILLER_ADDRESS_OF_${keyVariable}`;

/** The value of an `addressVariable`. It has a digest of the key, so it does not bind another key that is set later. */
export const addressRecord = (key: string, address: string): string => `${digestOf(key)}@${address}`;

/** `shown` is the address as the dashboard shows it. */
export function isForAnotherAddress(env: Environment, variable: string, address: string, shown: string): boolean {
  const key = env[variable]?.trim();
  if (!key) return false;
  if (isBoundVariable(variable)) return !variable.endsWith(digestOf(address));
  const record = env[addressVariable(variable)] ?? "";
  return record.startsWith(addressRecord(key, "")) && record !== addressRecord(key, shown);
}
