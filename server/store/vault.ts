import { randomBytes, randomUUID } from "node:crypto";
import { symmetricDecrypt, symmetricEncrypt } from "better-auth/crypto";
import pRetry from "p-retry";
import type { Vault } from "@/server/core/vault";
import type { Database, Db } from "./database";

/** The secret that signs sessions and encrypts the vault. */
export const installationSecret = (database: Database): Promise<string> =>
  database.key("secret", () => randomBytes(32).toString("hex"));

const NEVER = new Date("9999-01-01T00:00:00Z");

/** The lock of a server that has crashed ends after this long. */
const LOCK_SECONDS = 25;

const isTaken = (error: unknown): boolean => (error as { code?: string }).code === "P2002";

function rowOf(id: string, value: string, seconds?: number) {
  const now = new Date();
  const expiresAt = seconds === undefined ? NEVER : new Date(now.getTime() + seconds * 1000);
  return { id, identifier: id, value, expiresAt, createdAt: now, updatedAt: now };
}

/** It shares better-auth's table of values that expire, `Verification`, under ids of its own. */
export class StoredVault implements Vault {
  constructor(
    private readonly db: Db,
    private readonly secret: string,
  ) {}

  async get<T>(key: string): Promise<T | null> {
    const row = await this.db.verification.findUnique({ where: { id: `vault:${key}` } });
    if (!row || row.expiresAt <= new Date()) return null;
    // A value that was encrypted with another secret is as good as lost.
    const json = await symmetricDecrypt({ key: this.secret, data: row.value }).catch(() => "null");
    return JSON.parse(json) as T | null;
  }

  async set(key: string, value: object, seconds?: number): Promise<void> {
    const encrypted = await symmetricEncrypt({ key: this.secret, data: JSON.stringify(value) });
    const row = rowOf(`vault:${key}`, encrypted, seconds);
    await this.db.verification.upsert({ where: { id: row.id }, create: row, update: row });
  }

  async take<T>(key: string): Promise<T | null> {
    const value = await this.get<T>(key);
    const { count } = await this.db.verification.deleteMany({ where: { id: `vault:${key}` } });
    return count > 0 ? value : null;
  }

  async withLock<T>(key: string, work: () => Promise<T>): Promise<T> {
    const id = `lock:${key}`;
    const holder = randomUUID();
    const acquire = async () => {
      // This clears the expired values too, and not only an abandoned lock.
      await this.db.verification.deleteMany({ where: { expiresAt: { lt: new Date() } } });
      await this.db.verification.create({ data: rowOf(id, holder, LOCK_SECONDS) });
    };
    await pRetry(acquire, {
      retries: Infinity,
      minTimeout: 25,
      maxTimeout: 500,
      maxRetryTime: 2 * LOCK_SECONDS * 1000,
      shouldRetry: ({ error }) => isTaken(error),
    });
    try {
      return await work();
    } finally {
      await this.db.verification.deleteMany({ where: { id, value: holder } });
    }
  }
}
