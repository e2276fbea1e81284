import { useState } from "react";
import { useMe } from "@/components/data/me";
import { useTokens } from "@/components/data/setup";
import { Age } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import { Select } from "@/components/ui/select";
import { TokenScope } from "@/server/core/team";

const SCOPES: Record<TokenScope, string> = {
  api: "The whole API",
  attach: "Only attach agents",
  mcp: "Only delegate over MCP",
};

export function Tokens() {
  const { list, create, revoke } = useTokens();
  const { alone } = useMe();
  const [name, setName] = useState("");
  const [scope, setScope] = useState<TokenScope>("api");
  return (
    <Section title="API tokens" className="divide-y *:px-3 *:py-2">
      {list.data?.map(({ id, name: label, scope: reach, start, by, usedAt }) => (
        <div key={id} className="flex items-center justify-between gap-3">
          <div className="min-w-0 wrap-anywhere">
            <p className="font-medium">{label}</p>
            {create.data?.id === id ? (
              <p className="text-meta text-secondary">
                Copy it now. It is not shown again:{" "}
                <code className="text-code text-primary select-all">{create.data.token}</code>
              </p>
            ) : (
              <p className="text-meta text-muted">
                <code>{start}…</code> · {SCOPES[reach]} · {!alone && `acts as ${by} · `}
                {usedAt ? (
                  <>
                    last used <Age since={usedAt} /> ago
                  </>
                ) : (
                  "never used"
                )}
              </p>
            )}
          </div>
          <Button aria-label={`Revoke ${label}`} onClick={() => revoke.mutate(id)}>
            Revoke
          </Button>
        </div>
      ))}
      <ErrorNote error={create.error ?? revoke.error ?? list.error} />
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
    </Section>
  );
}
