import { useState } from "react";
import { useCan } from "@/components/data/me";
import { ApprovalsDialog } from "@/components/task-header/approvals-dialog";
import { Button } from "@/components/ui/button";
import { Caution } from "@/components/ui/caution";
import { withInvisiblesShown } from "@/components/ui/format";
import { ProposalDetail } from "@/components/ui/proposal";
import { hostOf } from "@/server/core/approvals";
import { exactRule } from "@/server/core/permissions";
import type { OpenQuestion, Proposal } from "@/server/core/questions";
import type { TaskSummary } from "@/server/core/shapes";
import type { AnswerProps } from "./answers";
import { RuleEditor } from "./rule-editor";

type Props = AnswerProps & { question: OpenQuestion; proposal: Proposal; task: TaskSummary | undefined };

/** What an approval is about, and each way to allow it. */
export function Approval({ question, proposal, task, onAnswer }: Props) {
  const [editsRules, setEditsRules] = useState(false);
  const [switching, setSwitching] = useState(false);
  const operates = useCan("operator");
  const isOwner = useCan("owner");
  const host = hostOf(question);
  const { external } = proposal;
  const suggestedRules = rulesProposedBy(proposal);
  return (
    <>
      {host ? <Host host={host} inBackground={question.background} /> : <Call proposal={proposal} />}
      <Reasons proposal={proposal} />
      <div className="flex gap-1.5 *:flex-1" hidden={!operates || external?.once === false}>
        <Button look="tinted" onClick={() => onAnswer({ decision: "allow" })}>
          {host ? "Allow for this run" : "Allow once"}
        </Button>
        {suggestedRules.length > 0 && (isOwner || !host) && (
          <Button aria-expanded={editsRules} onClick={() => setEditsRules(!editsRules)}>
            {isOwner ? "Always allow…" : "Allow in this run…"}
          </Button>
        )}
      </div>
      {editsRules && <RuleEditor proposal={proposal} suggested={suggestedRules} onAnswer={onAnswer} />}
      {isOwner && external?.always && (
        <Button size="wrapping" onClick={() => onAnswer({ decision: "allow", always: true })}>
          {withInvisiblesShown(external.always)}
        </Button>
      )}
      {operates && proposal.contained && task?.approvals === "ask" && (
        <p className="flex items-center justify-between text-meta text-muted">
          Auto would not ask about this.
          <Button look="link" size="small" className="-mr-2" onClick={() => setSwitching(true)}>
            Switch to Auto…
          </Button>
        </p>
      )}
      {switching && task && <ApprovalsDialog task={task} initially="auto" onClose={() => setSwitching(false)} />}
    </>
  );
}

/** An approval that an older version of Tiller opened proposes no rules of its own. */
const rulesProposedBy = ({ suggestedRules, tool, subject, unsandboxed, alwaysAsks }: Proposal): string[] =>
  suggestedRules ?? (unsandboxed || alwaysAsks ? [] : [exactRule(tool, subject)]);

function Host({ host, inBackground }: { host: string; inBackground: boolean | undefined }) {
  return (
    <>
      <p className="wrap-anywhere">
        {inBackground ? "A background process" : "It"} wants to reach{" "}
        <strong className="font-semibold">{withInvisiblesShown(host)}</strong>
      </p>
      <p className="text-meta text-muted">
        Your answer holds for every task of this run.{inBackground && " The task goes on meanwhile."}
      </p>
    </>
  );
}

function Call({ proposal }: { proposal: Proposal }) {
  return (
    <div className="overflow-hidden rounded-md border bg-side">
      <p className="flex items-center justify-between gap-2 border-b px-3 py-1 text-meta text-muted">
        <code className="text-code font-medium wrap-anywhere text-primary">
          {proposal.tool}{" "}
          <span className="font-normal text-secondary">
            {proposal.format === "diff" && withInvisiblesShown(proposal.subject ?? "")}
          </span>
        </code>
        {proposal.format === "command" && !proposal.unsandboxed && "Sandboxed"}
      </p>
      <ProposalDetail proposal={proposal} />
    </div>
  );
}

/** The agent's reason is set apart from Tiller's, since an agent can write anything there. */
function Reasons({ proposal: { reason, why, unsandboxed, external } }: { proposal: Proposal }) {
  if (external) return <p className="text-meta text-muted">The agent runs this itself, outside Tiller’s sandbox.</p>;
  return (
    <>
      {reason && (
        <figure className="border-l-2 border-edge pl-2 text-meta">
          <figcaption className="text-muted">The agent’s reason, in its own words</figcaption>
          <section tabIndex={0} className="max-h-28 overflow-y-auto wrap-anywhere whitespace-pre-wrap">
            {withInvisiblesShown(reason)}
          </section>
        </figure>
      )}
      {(unsandboxed || why) && (
        <Caution>
          {unsandboxed && (
            <>
              <strong className="font-semibold">Unsandboxed.</strong> It can do all that you can on this machine.{" "}
            </>
          )}
          {why && withInvisiblesShown(why)}
        </Caution>
      )}
    </>
  );
}
