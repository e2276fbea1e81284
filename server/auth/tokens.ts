import { LRUCache } from "lru-cache";
import { TokenScope } from "@/server/core/inputs";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { ApiToken } from "@/server/core/setup";
import type { People } from "@/server/store/people";
import { fingerprint } from "./secrets";
import { TOKEN_PREFIX, type Sessions } from "./sessions";

type Row = {
  id: string;
  name: string;
  start: string;
  referenceId: string;
  prefix: string | null;
  createdAt: Date;
  lastRequest: Date | null;
};

const CREDENTIAL_PREFIX = "api-token:";

/** `label` is the token's name, and `account` its maker's. */
export type Bearer = { credential: string; label: string; scope: TokenScope; account: string };

/** A token shows its scope, so that whoever finds one in a file can tell what it opens. */
const prefixOf = (scope: TokenScope): string => (scope === "api" ? TOKEN_PREFIX : `${TOKEN_PREFIX}${scope}_`);
const scopeOf = (prefix: string | null): TokenScope =>
  TokenScope.options.find((scope) => prefixOf(scope) === prefix) ?? "api";

/** API tokens that can be revoked. Only their hashes are stored. */
export class Tokens {
  /** Verifying a token writes its time of use, which is not worth a commit at every request. */
  private readonly verified = new LRUCache<string, Promise<Bearer | null>>({ max: 1000, ttl: 10_000 });

  constructor(
    private readonly sessions: Sessions,
    private readonly people: People,
  ) {}

  forget(): void {
    this.verified.clear();
  }

  bearerOf(key: string): Promise<Bearer | null> {
    if (!key.startsWith(TOKEN_PREFIX)) return Promise.resolve(null);
    const digest = fingerprint(key);
    const known = this.verified.get(digest);
    if (known) return known;
    const verifying = this.sessions.api.verifyApiKey({ body: { key } }).then((result) => {
      if (!result.key) this.verified.delete(digest);
      return (
        result.key && {
          credential: CREDENTIAL_PREFIX + result.key.id,
          label: result.key.name ?? "",
          scope: scopeOf(result.key.prefix),
          account: result.key.referenceId,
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
    const makers = new Map((await this.people.all()).map(({ id, name }) => [id, name]));
    return rows.map(({ id, name, start, referenceId, prefix, createdAt, lastRequest }) => ({
      scope: scopeOf(prefix),
      id,
      name,
      start,
      by: makers.get(referenceId) ?? "",
      createdAt: createdAt.toISOString(),
      usedAt: lastRequest?.toISOString() ?? null,
    }));
  }

  async create(
    { name, scope }: { name: string; scope: TokenScope },
    userId: string,
  ): Promise<{ id: string; token: string }> {
    await this.people.storeBuiltInOwner();
    const { id, key } = await this.sessions.api.createApiKey({ body: { name, userId, prefix: prefixOf(scope) } });
    return { id, token: key };
  }

  /** Gives its name. */
  async revoke(id: string): Promise<Result<string>> {
    const { adapter } = await this.sessions.$context;
    const query = { model: "apikey", where: [{ field: "id", value: id }] };
    const row = await adapter.findOne<Row>(query);
    return row && (await adapter.deleteMany(query)) > 0
      ? accept(row.name)
      : refuse("not_found", `There is no token ${id}.`);
  }
}
