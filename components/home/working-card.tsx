import { clsx } from "clsx";
import { Files, MessageSquare, X } from "lucide-react";
import { memo, useRef, type RefCallback } from "react";
import { isLive } from "@/components/data/board";
import { midSentence, useCan, useWho } from "@/components/data/me";
import { useTaskOutbox } from "@/components/data/messages";
import { useGlance } from "@/components/data/tasks";
import { TaskLink } from "@/components/navigation/task-link";
import { Age, Ago, Countdown } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { Chip } from "@/components/ui/chip";
import { plain } from "@/components/ui/format";
import { LineCounts } from "@/components/ui/line-counts";
import { Receipt } from "@/components/ui/receipt";
import { statusColour, StatusIcon } from "@/components/ui/status-icon";
import type { Glance } from "@/server/core/frames";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { CardComposer } from "./card-composer";

/** A card shows a delivered message's receipt for this many steps. */
const RECEIPT_STEPS = 10;

type Props = {
  task: TaskSummary;
  /** The name of its run, if it is a subagent. */
  runName: string | undefined;
  /** What it and all under it have spent. */
  spent: string;
  /** Says which other live tasks have changed the same files. */
  overlap: string | undefined;
  isSteered: boolean;
  onSteer: (taskId: string | null) => void;
  watchCard: RefCallback<HTMLElement>;
};

/** Its height never changes. Its composer opens over the cards below it. */
export const WorkingCard = memo(function WorkingCard({
  task,
  runName,
  spent,
  overlap,
  isSteered,
  onSteer,
  watchCard,
}: Props) {
  const { id, activity } = task;
  const name = plain(nameOf(task));
  const glance = useGlance(id);
  const steers = useCan("operator") && (task.can.steer !== null || isSteered);
  const toggle = useRef<HTMLButtonElement>(null);

  function close(): void {
    onSteer(null);
    toggle.current?.focus();
  }

  return (
    <li
      ref={watchCard}
      data-task={id}
      className={clsx(
        "relative flex h-27 flex-col justify-between rounded-lg border bg-card px-3 pt-1.5 pb-2.5 max-md:h-33",
        isSteered ? "z-1 rounded-b-none border-edge" : "[content-visibility:auto]",
      )}
    >
      <div className="flex items-center gap-2">
        <StatusIcon kind={activity.kind} />
        <h3 className={clsx("truncate font-semibold", runName && "max-w-3/5 shrink-0")}>
          <TaskLink taskId={id} title={task.title} className="hover:underline">
            {name}
          </TaskLink>
        </h3>
        <span className="min-w-0 flex-1 truncate text-meta text-muted">{plain(runName ?? "")}</span>
        {!isSteered && <UnsentMark taskId={id} />}
        <span className="shrink-0 text-meta text-muted tabular-nums">{spent}</span>
        <Button
          ref={toggle}
          look="quiet"
          aria-label={`Steer ${name}`}
          aria-expanded={isSteered}
          title={isSteered ? "Close. What you have typed is kept" : "Send it a message"}
          className={clsx("-mr-2 px-1.5! max-md:px-3!", !steers && "invisible")}
          onClick={() => onSteer(isSteered ? null : id)}
        >
          {isSteered ? <X /> : <MessageSquare />}
        </Button>
      </div>
      <Words task={task} glance={glance} />
      <div className="flex h-4.5 items-center gap-2 text-meta">
        <Doing task={task} glance={glance} />
        <Aside task={task} glance={glance} overlap={overlap} />
      </div>
      {isSteered && <CardComposer task={task} onClose={close} />}
    </li>
  );
});

/** Says that the closed composer has words that the task has not got. */
function UnsentMark({ taskId }: { taskId: string }) {
  const { text, error, items } = useTaskOutbox(taskId);
  if (error || items.some((item) => item.error))
    return <output className="shrink-0 text-meta font-medium text-red">Not sent</output>;
  const hasDraft = text !== "" || items.some(({ sending }) => !sending);
  return hasDraft && <span className="shrink-0 text-meta font-medium text-secondary">Draft</span>;
}

type PartProps = { task: TaskSummary; glance: Glance | undefined };

/** The last two lines of what it has said. Until it has said anything, they tell what it is working on. */
function Words({ task, glance }: PartProps) {
  const question = task.questions.find(({ to }) => to === "people")?.text.slice(0, 300);
  const words = task.resultStart || question ? "" : glance?.words;
  if (!words) {
    const standIn = task.resultStart || question || (glance && (glance.plan?.current ?? task.progress ?? task.title));
    return <p className="line-clamp-2 h-[2lh] wrap-anywhere text-muted">{plain(standIn ?? "")}</p>;
  }
  return (
    <div className="flex h-[2lh] flex-col justify-end overflow-hidden">
      <p className="min-h-full shrink-0 wrap-anywhere text-secondary">
        {plain(words)}
        {glance?.streaming && <span className="-mr-2.5 ml-1 inline-block h-3.5 w-1.5 translate-y-0.5 bg-accent" />}
      </p>
    </div>
  );
}

function Doing({ task, glance }: PartProps) {
  const { kind, text, since, until } = task.activity;
  const { plan, subject } = glance ?? {};
  return (
    <p className={clsx("flex min-w-24 flex-1 whitespace-pre", statusColour(kind))}>
      {plan && (
        <span title={plan.current ?? undefined} className="text-muted">
          Plan {plan.done} of {plan.total} ·{" "}
        </span>
      )}
      <span title={subject ? `${text}: ${subject}` : text} className="truncate">
        {plain((kind === "working" && subject) || text)}
      </span>
      , {until ? <Countdown until={until} /> : isLive(task) ? <Age since={since} /> : <Ago at={since} />}
    </p>
  );
}

/** The one thing that matters most of these: a person's message, an overlap, and its changes. */
function Aside({ task, glance, overlap }: PartProps & { overlap: string | undefined }) {
  const who = useWho();
  const message = glance?.message;
  const isRecent =
    message && (message.step === null ? message.status !== "withdrawn" : task.step - message.step < RECEIPT_STEPS);
  // An earlier message can still be queued, such as one for after the turn.
  const othersQueued = task.queuedMessages - Number(message?.status === "queued");
  return (
    <>
      {othersQueued > 0 && <Chip Icon={MessageSquare}>{`${othersQueued}${isRecent ? " more" : ""} queued`}</Chip>}
      {isRecent ? (
        <span title={`The latest message, from ${midSentence(who(message.author))}`} className="shrink-0">
          <Receipt message={message} />
        </span>
      ) : overlap ? (
        <Chip Icon={Files}>{plain(overlap)}</Chip>
      ) : (
        Boolean(task.changes?.files) && task.changes && <LineCounts {...task.changes} />
      )}
    </>
  );
}
