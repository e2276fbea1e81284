import { useCan } from "@/components/data/me";
import { useRevokeRunRule } from "@/components/data/run-rules";
import { useTask } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import { RuleRow } from "@/components/ui/rule-row";
import { Section } from "@/components/ui/section";

/** The rules, and the answers about hosts, that hold for this run alone. */
export function RunRules({ rootId }: { rootId: string }) {
  const { allow = [], deny = [] } = useTask(rootId)?.runRules ?? {};
  const operates = useCan("operator");
  const revoke = useRevokeRunRule(rootId);
  const rows = [...deny.map((rule) => ({ rule, effect: "Deny" })), ...allow.map((rule) => ({ rule, effect: "Allow" }))];
  if (rows.length === 0) return null;
  return (
    <Section title="Rules for this run" className="divide-y">
      {rows.map(({ rule, effect }) => (
        <RuleRow key={`${effect} ${rule}`} effect={effect} rule={rule}>
          {operates && (
            <Button aria-label={`Revoke ${rule}`} onClick={() => revoke.mutate(rule)}>
              Revoke
            </Button>
          )}
        </RuleRow>
      ))}
      <ErrorNote error={revoke.error} className="p-3" />
    </Section>
  );
}
