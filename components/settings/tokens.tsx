import { useState } from "react";
import { useCan, useMe } from "@/components/data/me";
import { useTokens } from "@/components/data/team";
import { Age } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { Confirmation } from "@/components/ui/confirmation";
import { plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import { Select } from "@/components/ui/select";
import type { ApiToken } from "@/server/core/setup";
import { TokenScope } from "@/server/core/team";
import { NewToken } from "./new-token";

const SCOPES: Record<TokenScope, string> = {
  api: "The whole API",
  attach: "Only attach agents",
  mcp: "Only delegate over MCP",
};

/** A person's own tokens, or for an owner, everyone's. A viewer can make none, but may have some from an earlier role. */
export function Tokens() {
  const { list, create, revoke } = useTokens();
  const { alone, role } = useMe();
  const operates = useCan("operator");
  const [revoking, setRevoking] = useState<ApiToken | null>(null);
  const showsMakers = role === "owner" && !alone;
  if (!operates && !list.data?.length) return null;
  return (
    <Section title="API tokens" className="divide-y *:px-3 *:py-2">
      {list.data?.map((token) => (
        <div key={token.id} className="flex flex-wrap items-center gap-x-3 gap-y-2">
          <div className="min-w-0 flex-1 wrap-anywhere">
            <p className="font-medium">{plain(token.name)}</p>
            <p className="text-meta text-muted">
              <code>{token.start}…</code> · {SCOPES[token.scope]} · {showsMakers && `acts as ${token.by} · `}
              {token.usedAt ? (
                <>
                  last used <Age since={token.usedAt} /> ago
                </>
              ) : (
                "never used"
              )}
            </p>
          </div>
          <Button aria-label={`Revoke ${token.name}`} onClick={() => setRevoking(token)}>
            Revoke…
          </Button>
          {create.data?.id === token.id && <NewToken scope={token.scope} token={create.data.token} />}
        </div>
      ))}
      <ErrorNote error={create.error ?? list.error} />
      {operates && <TokenForm create={create} />}
      {revoking && (
        <Confirmation
          title={`Revoke “${plain(revoking.name)}”?`}
          confirm="Revoke it"
          decline="Keep it"
          onConfirm={() => revoke.mutateAsync(revoking.id)}
          onClose={() => setRevoking(null)}
        >
          Whatever uses this token{showsMakers && `, which ${revoking.by} made,`} is refused at once. A token cannot be
          brought back.
        </Confirmation>
      )}
    </Section>
  );
}

function TokenForm({ create }: Pick<ReturnType<typeof useTokens>, "create">) {
  const [name, setName] = useState("");
  const [scope, setScope] = useState<TokenScope>("api");
  return (
    <form
      className="flex gap-2 max-md:flex-wrap"
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate({ name, scope }, { onSuccess: () => setName("") });
      }}
    >
      <input
        aria-label="Name of a new token"
        placeholder="What will use it?"
        required
        maxLength={32}
        value={name}
        onChange={(event) => setName(event.target.value)}
        className="field"
      />
      <div className="w-56 shrink-0 max-md:w-full">
        <Select
          aria-label="What it may do"
          value={scope}
          onChange={(event) => setScope(TokenScope.parse(event.target.value))}
        >
          {Object.entries(SCOPES).map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </Select>
      </div>
      <Button type="submit" size="form" disabled={create.isPending}>
        Make a token
      </Button>
    </form>
  );
}
