import type { ReactNode } from "react";
import { useRules, useSandbox } from "@/components/data/setup";
import { Button } from "@/components/ui/button";
import { withInvisiblesShown } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";

function Row({
  effect,
  rule,
  source,
  children,
}: {
  effect: string;
  rule: string;
  source: string;
  children?: ReactNode;
}) {
  return (
    <div className="flex items-center gap-3 px-3 py-2">
      <span className="w-10 shrink-0 text-meta font-medium text-secondary">{effect}</span>
      <div className="min-w-0 grow wrap-anywhere">
        <code className="text-code">{withInvisiblesShown(rule)}</code>
        <p className="text-meta text-muted">{source}</p>
      </div>
      {children}
    </div>
  );
}

export function Rules({ permissions }: { permissions: Setup["permissions"] }) {
  const { list: rules, revoke } = useRules();
  const sandbox = useSandbox();
  const fault = sandbox.data?.unavailableBecause;
  return (
    <Section title="Approval rules" className="divide-y">
      {permissions.deny.map((rule) => (
        <Row key={rule} effect="Deny" rule={rule} source="From the configuration" />
      ))}
      {permissions.allow.map((rule) => (
        <Row key={rule} effect="Allow" rule={rule} source="From the configuration" />
      ))}
      {rules.data?.map(({ id, rule, workspace, by, at }) => (
        <Row
          key={id}
          effect="Allow"
          rule={rule}
          source={`In ${workspace}. Added by ${by} on ${new Date(at).toLocaleDateString()}`}
        >
          <Button aria-label={`Revoke ${rule}`} onClick={() => revoke.mutate(id)}>
            Revoke
          </Button>
        </Row>
      ))}
      <ErrorNote error={revoke.error ?? rules.error} className="p-3" />
      <p className="px-3 py-2.5 text-meta wrap-anywhere text-muted">
        Any other change, command or MCP call asks first.{" "}
        {fault
          ? `Commands cannot be sandboxed here, so no rule allows one: ${fault}`
          : sandbox.data && "Commands run in a sandbox."}
      </p>
    </Section>
  );
}
