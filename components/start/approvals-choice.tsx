import { Field } from "@/components/ui/field";
import { Select } from "@/components/ui/select";
import { APPROVAL_MODES, AUTO_IN_SHARED_FOLDER } from "@/server/core/approvals";
import type { Approvals } from "@/server/core/vocabulary";
import type { Safeguards } from "./use-safeguards";

const WITH_NO_SANDBOX: Record<Approvals, string> = {
  auto: "Changes files without asking. The sandbox does not work here, so it asks before every command.",
  ask: "Reads files freely, and asks before each change that no rule allows. The sandbox does not work here, so it asks before every command.",
  read_only: "Reads files, and changes nothing. The sandbox does not work here, so it runs no commands.",
};

function explain({ approvals, isolated, hasNoSandbox }: Safeguards): string {
  if (!approvals)
    return "This agent runs outside Tiller’s sandbox, and asks by its own rules. Tiller cannot make it read only.";
  const summary = hasNoSandbox ? WITH_NO_SANDBOX[approvals] : APPROVAL_MODES[approvals].summary;
  return approvals === "auto" && !isolated ? `${summary} ${AUTO_IN_SHARED_FOLDER}` : summary;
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
