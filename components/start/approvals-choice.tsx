import { cautionAbout, summaryOfMode } from "@/components/ui/approval-words";
import { Field } from "@/components/ui/field";
import { Select } from "@/components/ui/select";
import { APPROVAL_MODES } from "@/server/core/approvals";
import type { Safeguards } from "./use-safeguards";

function explain({ approvals, isolated, hasNoSandbox }: Safeguards): string {
  if (!approvals)
    return "This agent runs outside Tiller’s sandbox, and asks by its own rules. Tiller cannot make it read only.";
  return [summaryOfMode(approvals, hasNoSandbox), cautionAbout(approvals, isolated)].filter(Boolean).join(" ");
}

export function ApprovalsChoice({ onChange, ...safeguards }: Safeguards & { onChange: (approvals: string) => void }) {
  const { approvals } = safeguards;
  return (
    <Field label="Approvals" wide>
      {(id) => (
        <>
          <Select
            id={id}
            aria-describedby={`${id}-help`}
            disabled={!approvals}
            value={approvals ?? ""}
            onChange={({ target }) => onChange(target.value)}
          >
            {approvals ? (
              Object.entries(APPROVAL_MODES).map(([mode, { label }]) => (
                <option key={mode} value={mode}>
                  {label}
                </option>
              ))
            ) : (
              <option value="">As set in the agent itself</option>
            )}
          </Select>
          <p id={`${id}-help`} className="mt-1.5 text-meta text-muted">
            {explain(safeguards)}
          </p>
        </>
      )}
    </Field>
  );
}
