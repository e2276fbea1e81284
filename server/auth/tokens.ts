import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { TokenScope } from "@/server/core/inputs";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { ApiToken } from "@/server/core/setup";
import { ownerOf, TOKEN_PREFIX, type Sessions } from "./sessions";

type Row = {
  id: string;
  name: string;
  start: string;
  prefix: string | null;
  createdAt: Date;
  lastRequest: Date | null;
};

const CREDENTIAL_PREFIX = "api-token:";

/** `label` is the token's name. */
export type Bearer = { credential: string; label: string; scope: TokenScope };

/** A token shows its scope, so that whoever finds one in a file can tell what it opens. */
const prefixOf = (scope: TokenScope): string => (scope === "api" ? TOKEN_PREFIX : `${TOKEN_PREFIX}${scope}_`);
const scopeOf = (prefix: string | null): TokenScope =>
  TokenScope.options.find((scope) => prefixOf(scope) === prefix) ?? "api";

/** API tokens that can be revoked. Only their hashes are stored. */
export class Tokens {
  /** Verifying a token writes its time of use, which is not worth a commit at every request. */
  private readonly verified = new LRUCache<string, Promise<Bearer | null>>({ max: 1000, ttl: 60_000 });

  constructor(private readonly sessions: Sessions) {}

  bearerOf(key: string): Promise<Bearer | null> {
    if (!key.startsWith(TOKEN_PREFIX)) return Promise.resolve(null);
    const digest = hash("sha256", key);
    const known = this.verified.get(digest);
    if (known) return known;
    const verifying = this.sessions.api.verifyApiKey({ body: { key } }).then((result) => {
      if (!result.key) this.verified.delete(digest);
      return (
        result.key && {
          credential: CREDENTIAL_PREFIX + result.key.id,
          label: result.key.name ?? "",
          scope: scopeOf(result.key.prefix),
        }
      );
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
    return rows.map(({ id, name, start, prefix, createdAt, lastRequest }) => ({
      scope: scopeOf(prefix),
      id,
      name,
      start,
      createdAt: createdAt.toISOString(),
      usedAt: lastRequest?.toISOString() ?? null,
    }));
  }

  async create(
    { name, scope }: { name: string; scope: TokenScope },
    credential: string,
  ): Promise<Result<{ id: string; token: string }>> {
    // Otherwise revoking a leaked token would not end its holder's access.
    if (credential.startsWith(CREDENTIAL_PREFIX))
      return refuse("forbidden", "An API token cannot make another. Use the dashboard or TILLER_TOKEN.");
    const owner = await ownerOf((await this.sessions.$context).internalAdapter);
    const { id, key } = await this.sessions.api.createApiKey({
      body: { name, userId: owner.id, prefix: prefixOf(scope) },
    });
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
