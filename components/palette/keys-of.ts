import type { Command } from "@/components/commands/registry";
import { modKey } from "@/components/ui/keys";

const nameOfKey = (key: string): string => (/^[A-Z]$/.test(key) ? `⇧ ${key}` : key.toUpperCase());

/** A command's keys as a person reads them. Several are shown as a range, from the first to the last. */
export function keysOf({ keys = [], localKeys }: Command): string | undefined {
  const [first, ...others] = keys.map(nameOfKey);
  if (others.length > 0) return `${first} – ${others.at(-1)}`;
  return first ?? localKeys?.replace("Mod", modKey());
}
