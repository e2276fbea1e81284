import { useRules, useSandbox } from "@/components/data/setup";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import { RuleRow } from "@/components/ui/rule-row";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";

export function Rules({ permissions }: { permissions: Setup["permissions"] }) {
  const { list: rules, revoke } = useRules();
  const sandbox = useSandbox();
  const fault = sandbox.data?.unavailableBecause;
  return (
    <Section title="Approval rules" className="divide-y">
      {permissions.deny.map((rule) => (
        <RuleRow key={rule} effect="Deny" rule={rule} source="From the configuration" />
      ))}
      {permissions.allow.map((rule) => (
        <RuleRow key={rule} effect="Allow" rule={rule} source="From the configuration" />
      ))}
      {rules.data?.map(({ id, rule, workspace, by, at }) => (
        <RuleRow
          key={id}
          effect="Allow"
          rule={rule}
          source={`In ${workspace}. Added by ${by} on ${new Date(at).toLocaleDateString()}`}
        >
          <Button aria-label={`Revoke ${rule}`} onClick={() => revoke.mutate(id)}>
            Revoke
          </Button>
        </RuleRow>
      ))}
      <ErrorNote error={revoke.error ?? rules.error} className="p-3" />
      <p className="px-3 py-2.5 text-meta wrap-anywhere text-muted">
        Any other MCP call or new host asks first. For changes and commands, each task’s mode decides.{" "}
        {fault
          ? `Commands cannot be sandboxed here, so no rule allows one: ${fault}`
          : sandbox.data && "Commands run in a sandbox."}
      </p>
    </Section>
  );
}
