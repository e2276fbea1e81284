import { useAudit } from "@/components/data/team";
import { TaskLink } from "@/components/navigation/task-link";
import { Button } from "@/components/ui/button";
import { dateAndTime, plain, withInvisiblesShown } from "@/components/ui/format";
import { ErrorNote, Skeleton } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import type { AuditEntry } from "@/server/core/audit";

const WORDS: Record<AuditEntry["action"], string> = {
  "task.started": "started",
  "task.continued": "continued",
  "task.retried": "retried",
  "failure.dismissed": "dismissed the failure of",
  "task.rewound": "rewound",
  "task.forked": "made the fork",
  "task.renamed": "renamed",
  "model.changed": "changed the model of",
  "option.chosen": "chose an option of",
  "approvals.changed": "changed the approvals of",
  "task.paused": "paused",
  "task.resumed": "resumed",
  "task.wrapped_up": "asked for a wrap-up of",
  "task.cancelled": "cancelled",
  "worktree.merged": "merged the work of",
  "worktree.discarded": "discarded the checkout of",
  "files.reverted": "reverted changes of",
  "run.deleted": "deleted the run",
  "message.sent": "sent a message to",
  "message.edited": "changed a message to",
  "message.withdrawn": "withdrew a message to",
  "question.answered": "answered",
  "call.allowed": "allowed a call of",
  "call.denied": "denied a call of",
  "limit.raised": "raised the limit of",
  "rule.revoked": "revoked a rule",
  "token.made": "made a token",
  "token.revoked": "revoked a token",
  "invitation.made": "made an invitation",
  "invitation.revoked": "revoked an invitation",
  "person.joined": "joined",
  "person.changed": "changed their name or email",
  "person.removed": "removed a person",
  "role.changed": "changed a role",
  "password.changed": "changed their password",
  "password.reset": "used a reset link",
  "reset_link.made": "made a reset link",
  "oidc.linked": "linked single sign-on",
  "mcp.signed_in": "signed in to an MCP server",
  "mcp.signed_out": "signed out of an MCP server",
  "key.saved": "saved a provider’s key",
  "key.removed": "removed a provider’s key",
  "provider.added": "added a model server",
  "provider.changed": "changed a model server",
  "provider.removed": "removed a provider",
  "default_model.changed": "chose the default model",
  "workspace.added": "added a workspace",
  "workspace.changed": "changed a workspace",
  "workspace.removed": "removed a workspace",
};

const Link = ({ taskId, name }: { taskId: string; name: string }) => (
  <TaskLink taskId={taskId} className="text-accent underline">
    {plain(name)}
  </TaskLink>
);

/** The task that an entry is about, and its run. A deleted run has only its id left, which ties its entries together. */
function Place({ entry: { runId, run, taskId, task } }: { entry: AuditEntry }) {
  if (!runId) return null;
  const id = <code className="text-code">{runId}</code>;
  if (!taskId) return id;
  if (task === null) return <>a task of the deleted run {id}</>;
  return (
    <>
      <Link taskId={taskId} name={task} />
      {run && runId !== taskId && (
        <>
          {" in "}
          <Link taskId={runId} name={run} />
        </>
      )}
    </>
  );
}

function Row({ entry }: { entry: AuditEntry }) {
  const { at, action, by, email, runId, task, about, detail } = entry;
  return (
    <li className="grid grid-cols-[minmax(0,1fr)_auto] gap-x-4 px-3 py-2 @max-md:grid-cols-1">
      <div className="min-w-0 wrap-anywhere text-secondary">
        <p>
          {/* An agent chooses its own name, which may be a person's. */}
          {by.kind !== "person" && "The agent "}
          <span className="font-medium text-primary">{plain(by.name)}</span> {WORDS[action]} <Place entry={entry} />
        </p>
        {about && <p className="my-0.5 border-l-2 border-edge pl-2 text-meta">{withInvisiblesShown(about)}</p>}
        {detail !== task && detail !== runId && <p className="text-meta">{plain(detail)}</p>}
      </div>
      <p className="flex gap-x-2 text-meta text-muted @md:flex-col @md:items-end">
        <time dateTime={at} className="shrink-0 tabular-nums">
          {dateAndTime(at)}
        </time>
        <span title={email ?? undefined} className="max-w-56 truncate">
          {email}
        </span>
      </p>
    </li>
  );
}

export function AuditLog() {
  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = useAudit();
  const entries = data?.pages.flatMap(({ items }) => items);
  const again = (
    <Button look="quiet" className="-mr-2.5" disabled={isFetching} onClick={() => void refetch()}>
      Refresh
    </Button>
  );
  return (
    <Section title="Newest first" action={again} className="divide-y">
      {!entries && !error && <Skeleton label="Loading" />}
      {entries?.length === 0 && <p className="px-3 py-2.5 text-meta text-muted">Nobody has done anything yet.</p>}
      <ol className="divide-y empty:hidden">
        {entries?.map((entry) => (
          <Row key={entry.id} entry={entry} />
        ))}
      </ol>
      <ErrorNote error={error} className="p-3" />
      {hasNextPage && (
        <Button look="link" className="my-1 w-full" disabled={isFetching} onClick={() => void fetchNextPage()}>
          Show older
        </Button>
      )}
    </Section>
  );
}
