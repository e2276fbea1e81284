import { hash } from "node:crypto";

// A key that is entered in the dashboard, for a provider with no variable to itself, gets a variable whose name ends in
// a digest of the provider's address. So whoever changes the address later, and however, the key does not follow.

const BOUND = /^TILLER_KEY_\w+_([0-9A-F]{12})$/;

const digestOf = (address: string): string => hash("sha256", address).slice(0, 12).toUpperCase();

/** The variable for a key that only this address may be sent. */
export const boundVariable = (provider: string, address: string): string =>
  `TILLER_KEY_${provider.slice(0, 32).toUpperCase().replaceAll("-", "_")}_${digestOf(address)}`;

export const isBoundVariable = (variable: string): boolean => BOUND.test(variable);

export const isForAnotherAddress = (variable: string, address: string): boolean =>
  isBoundVariable(variable) && !variable.endsWith(digestOf(address));
