import { FolderPen, GitBranch, Shield } from "lucide-react";
import { cautionAbout, MODE_ICONS, summaryOfMode } from "@/components/ui/approval-words";
import { APPROVAL_MODES } from "@/server/core/approvals";
import type { ChangeForm } from "./form-values";
import { Picker } from "./picker";
import type { Safeguards } from "./use-safeguards";

type Props = Safeguards & { onChange: ChangeForm };

function explainPlace({ always, hasNoRepository, isolated }: Safeguards): string {
  return [
    always && "This agent always works in a checkout.",
    !isolated && "It edits your files directly. You can review and revert its changes.",
    hasNoRepository
      ? "A checkout needs a git repository with a commit, and this folder is in none."
      : isolated &&
        "A checkout is a copy of the branch’s last commit, without your uncommitted changes. Your files stay as they are until you merge.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function CheckoutPicker({ onChange, ...safeguards }: Props) {
  const { always, hasNoRepository, isolated } = safeguards;
  return (
    <Picker
      label="Where it makes changes"
      Icon={isolated ? GitBranch : FolderPen}
      shown={isolated ? "Own branch" : "Your folder"}
      help={explainPlace(safeguards)}
      value={isolated ? "worktree" : "shared"}
      onChange={(isolation) => onChange({ isolation })}
    >
      <option value="worktree" disabled={hasNoRepository && !always}>
        Own branch, in a checkout
      </option>
      <option value="shared" disabled={always}>
        Your folder, directly
      </option>
    </Picker>
  );
}

export function ApprovalsPicker({ approvals, isolated, hasNoSandbox, onChange }: Props) {
  const help = approvals
    ? [summaryOfMode(approvals, hasNoSandbox), cautionAbout(approvals, isolated)].filter(Boolean).join(" ")
    : "This agent runs outside Tiller’s sandbox, and asks by its own rules. Tiller cannot make it read only.";
  return (
    <Picker
      label="Approvals"
      Icon={approvals ? MODE_ICONS[approvals] : Shield}
      shown={approvals ? APPROVAL_MODES[approvals].label : "Its rules"}
      help={help}
      value={approvals ?? ""}
      onChange={(mode) => onChange({ approvals: mode })}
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
    </Picker>
  );
}
