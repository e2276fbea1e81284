import { existsSync } from "node:fs";
import { execa } from "execa";
import type { CheckoutUsage } from "@/server/core/changes";
import type { Parts } from "./parts";
import { packageCachesIn } from "./sandbox";

export async function checkoutUsage({ checkouts, checkpoints, deps }: Parts): Promise<CheckoutUsage> {
  const onDisk = checkouts.all.filter(({ hasFiles }) => hasFiles);
  const caches = packageCachesIn(deps.dataFolder);
  const folders = [caches, checkpoints.home, ...onDisk.map(({ top }) => top)].filter(existsSync);
  // One run of du counts a file with several hard links once. It fails for a file that goes meanwhile, and counts the rest.
  const options = { env: deps.settings.config.childEnv, extendEnv: false, lines: true, reject: false } as const;
  const lines = folders.length > 0 ? (await execa("du", ["-sk", ...folders], options)).stdout : [];
  const bytes = new Map(lines.map((line) => [line.slice(line.indexOf("\t") + 1), Number.parseInt(line, 10) * 1024]));
  return {
    checkouts: onDisk.map(({ top, folder, record }) => ({ taskId: record.taskId, folder, bytes: bytes.get(top) ?? 0 })),
    checkpointBytes: bytes.get(checkpoints.home) ?? 0,
    packageCacheBytes: bytes.get(caches) ?? 0,
  };
}
