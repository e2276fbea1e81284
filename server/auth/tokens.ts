import { defaultKeyHasher } from "@better-auth/api-key";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { ApiToken } from "@/server/core/setup";
import { restrictedAccountOf, TokenScope, type NewToken, type Reader } from "@/server/core/team";
import type { People } from "@/server/store/people";
import { isSameToken } from "./secrets";
import { TOKEN_LETTERS, TOKEN_PREFIX, type BetterAuth } from "./sessions";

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
const NOTE_USE_MS = 60_000;

/** `label` is the token's name, and `account` its maker's. */
export type Bearer = { credential: string; label: string; scope: TokenScope; account: string };

/** A token shows its scope, so that whoever finds one in a file can tell what it opens. */
const prefixOf = (scope: TokenScope): string => (scope === "api" ? TOKEN_PREFIX : `${TOKEN_PREFIX}${scope}_`);
const scopeOf = (prefix: string | null): TokenScope =>
  TokenScope.options.find((scope) => prefixOf(scope) === prefix) ?? "api";

const MADE_TOKEN = new RegExp(`^(${TokenScope.options.map(prefixOf).join("|")})[A-Za-z]{${TOKEN_LETTERS}}$`);

/**
 * Whether a token is the server's `TILLER_TOKEN`. Clients read their own token from a variable of that name too, so a
 * server can be started from a shell that has one. A token that a person made must not become the owner's by that.
 */
export const isOwnerToken = (given: string, ownerToken: string | null): boolean =>
  isSameToken(given, ownerToken) && !MADE_TOKEN.test(given);

/** The conditions for the tokens that someone may list and revoke: their own, or for an owner, everyone's. */
function managedBy(reader: Reader): { field: string; value: string }[] {
  const account = restrictedAccountOf(reader);
  return account === null ? [] : [{ field: "referenceId", value: account }];
}

/** API tokens that can be revoked. Only their hashes are stored. */
export class Tokens {
  constructor(
    private readonly sessions: BetterAuth,
    private readonly people: People,
  ) {}

  /**
   * Looks a token up in the database at each request, so that a revocation applies on every server at once. The
   * plugin's own check is not used: it writes at each request, and takes an outage for a wrong token.
   */
  async bearerOf(key: string): Promise<Bearer | null> {
    if (!key.startsWith(TOKEN_PREFIX)) return null;
    const { adapter } = await this.sessions.$context;
    const query = { model: "apikey", where: [{ field: "key", value: await defaultKeyHasher(key) }] };
    const row = await adapter.findOne<Row>(query);
    if (!row) return null;
    if (Date.now() - (row.lastRequest?.getTime() ?? 0) > NOTE_USE_MS)
      await adapter.updateMany({ ...query, update: { lastRequest: new Date() } }).catch(() => {}); // The next use tries again.
    return {
      credential: CREDENTIAL_PREFIX + row.id,
      label: row.name,
      scope: scopeOf(row.prefix),
      account: row.referenceId,
    };
  }

  async list(reader: Reader): Promise<ApiToken[]> {
    const { adapter } = await this.sessions.$context;
    const query = { model: "apikey", where: managedBy(reader) };
    const rows = await adapter.findMany<Row>({
      ...query,
      // A token that was left off the list could not be revoked.
      limit: await adapter.count(query),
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

  async create({ name, scope }: NewToken, userId: string): Promise<{ id: string; token: string }> {
    await this.people.storeBuiltInOwner();
    const { id, key } = await this.sessions.api.createApiKey({ body: { name, userId, prefix: prefixOf(scope) } });
    return { id, token: key };
  }

  /** Revokes a token, and returns its name and its maker. One that is not the reader's to revoke counts as missing. */
  async revoke(reader: Reader, id: string): Promise<Result<{ name: string; account: string }>> {
    const { adapter } = await this.sessions.$context;
    const query = { model: "apikey", where: [{ field: "id", value: id }, ...managedBy(reader)] };
    const row = await adapter.findOne<Row>(query);
    return row && (await adapter.deleteMany(query)) > 0
      ? accept({ name: row.name, account: row.referenceId })
      : refuse("not_found", `There is no token ${id}.`);
  }
}
