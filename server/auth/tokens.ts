import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { ApiToken } from "@/server/core/setup";
import { ownerOf, TOKEN_PREFIX, type Sessions } from "./sessions";

type Row = { id: string; name: string; start: string; createdAt: Date; lastRequest: Date | null };

const CREDENTIAL_PREFIX = "api-token:";

/** API tokens that can be revoked. Only their hashes are stored. */
export class Tokens {
  /** Verifying a token writes its time of use, which is not worth a commit at every request. */
  private readonly verified = new LRUCache<string, Promise<string | null>>({ max: 1000, ttl: 60_000 });

  constructor(private readonly sessions: Sessions) {}

  credentialFor(key: string): Promise<string | null> {
    if (!key.startsWith(TOKEN_PREFIX)) return Promise.resolve(null);
    const digest = hash("sha256", key);
    const known = this.verified.get(digest);
    if (known) return known;
    const verifying = this.sessions.api.verifyApiKey({ body: { key } }).then((result) => {
      if (!result.key) this.verified.delete(digest);
      return result.key && CREDENTIAL_PREFIX + result.key.id;
    });
    this.verified.set(digest, verifying);
    return verifying;
  }

  async list(): Promise<ApiToken[]> {
    const { adapter } = await this.sessions.$context;
    const rows = await adapter.findMany<Row>({
      model: "apikey",
      limit: 1000,
      sortBy: { field: "createdAt", direction: "asc" },
    });
    return rows.map(({ id, name, start, createdAt, lastRequest }) => ({
      id,
      name,
      start,
      createdAt: createdAt.toISOString(),
      usedAt: lastRequest?.toISOString() ?? null,
    }));
  }

  async create(name: string, credential: string): Promise<Result<{ id: string; token: string }>> {
    // Otherwise revoking a leaked token would not end its holder's access.
    if (credential.startsWith(CREDENTIAL_PREFIX))
      return refuse("forbidden", "An API token cannot make another. Use the dashboard or TILLER_TOKEN.");
    const owner = await ownerOf((await this.sessions.$context).internalAdapter);
    const { id, key } = await this.sessions.api.createApiKey({ body: { name, userId: owner.id } });
    return accept({ id, token: key });
  }

  /** Gives the credential that has ended. */
  async revoke(id: string): Promise<Result<string>> {
    const { adapter } = await this.sessions.$context;
    const deleted = await adapter.deleteMany({ model: "apikey", where: [{ field: "id", value: id }] });
    this.verified.clear();
    return deleted > 0 ? accept(CREDENTIAL_PREFIX + id) : refuse("not_found", `There is no token ${id}.`);
  }
}
