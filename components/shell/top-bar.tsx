import { clsx } from "clsx";
import { DatabaseZap, Pause, Play, Plus, Radio, Settings, UserRound, WifiOff } from "lucide-react";
import Link from "next/link";
import { CommandButton } from "@/components/commands/command-button";
import { defineCommand } from "@/components/commands/registry";
import { useControlAll } from "@/components/data/controls";
import { useCan, useMe } from "@/components/data/me";
import { useBoard, useConnection, useOutage } from "@/components/data/tasks";
import { Keyboard } from "@/components/palette/keyboard";
import { SpendToday } from "@/components/spend/spend-today";
import { buttonClass } from "@/components/ui/button";
import { Logo } from "@/components/ui/logo";
import { ErrorNote } from "@/components/ui/notice";
import { StatusIcon } from "@/components/ui/status-icon";
import { count } from "@/server/core/text";
import { tallyOf } from "./tally";
import { useFirstRun } from "./use-first-run";

const PAUSE_ALL = defineCommand({ group: "Anywhere", label: "Pause everything", forOperators: true });
const RESUME_ALL = defineCommand({ group: "Anywhere", label: "Resume everything", forOperators: true });

function Figure({ kind, number, words }: { kind: "working" | "paused"; number: number; words: string }) {
  if (number === 0) return null;
  return (
    <span className="flex items-center gap-1.5 whitespace-nowrap text-secondary max-md:hidden">
      <StatusIcon kind={kind} />
      <span>
        <span className="font-semibold text-primary tabular-nums">{number}</span> {words}
      </span>
    </span>
  );
}

export function NeedYou() {
  const { needYou = 0, moreNeedYou } = useBoard(tallyOf) ?? {};
  if (needYou === 0) return null;
  return (
    <Link
      href="/inbox"
      className="flex h-7 items-center gap-1.5 rounded-md bg-amber-tint px-2.5 font-semibold whitespace-nowrap text-amber max-md:text-meta"
    >
      <StatusIcon kind="needs_you" />
      {moreNeedYou ? `${needYou}+ need` : count(needYou, "needs", "need")} you
    </Link>
  );
}

export function TopBar({ className }: { className?: string }) {
  const tally = useBoard(tallyOf);
  const connection = useConnection();
  const all = useControlAll();
  const me = useMe();
  const operates = useCan("operator");
  const hasRuns = useFirstRun() === false;
  const { needYou = 0, working = 0, paused = 0, pausable = 0, toReview = 0, moreToReview } = tally ?? {};
  return (
    <header
      className={clsx("flex h-12 shrink-0 items-center gap-4 border-b bg-side pr-3 pl-4 max-md:gap-2", className)}
    >
      <title>{needYou > 0 ? `(${needYou}) Tiller` : "Tiller"}</title>
      <div className="flex shrink-0 items-center gap-4 max-md:gap-0 lg:mr-4 lg:w-73">
        <Link href="/" aria-label="Tiller">
          <Logo />
        </Link>
        <Keyboard />
      </div>
      <span className="empty:hidden max-md:hidden">
        <NeedYou />
      </span>
      <Figure kind="working" number={working} words="working" />
      <Figure kind="paused" number={paused} words="paused" />
      {toReview > 0 && (
        <Link
          href="/"
          className="flex items-center gap-2 whitespace-nowrap text-secondary hover:underline max-lg:hidden"
        >
          <span className="size-1.5 rounded-full bg-accent-solid" />
          <span>
            <span className="font-semibold text-primary tabular-nums">
              {toReview}
              {moreToReview && "+"}
            </span>{" "}
            to review
          </span>
        </Link>
      )}
      {hasRuns && <SpendToday className="-ml-1 max-wide:hidden" />}
      <ErrorNote error={all.error} />
      <div className="ml-auto flex items-center gap-1">
        <output
          aria-label="Connection"
          className={clsx(
            "flex items-center gap-1.5 border-r pr-3 text-meta",
            connection === "offline" ? "text-red" : "text-secondary",
          )}
        >
          {connection === "offline" ? (
            <WifiOff />
          ) : (
            <Radio className={connection === "live" ? "text-accent" : "text-muted"} />
          )}
          {{ live: "Live", connecting: "Connecting", offline: "Offline" }[connection]}
        </output>
        {!me.alone && (
          <Link
            href="/account"
            title={`Signed in as ${me.name}, ${me.role}`}
            className={buttonClass({ look: "quiet", className: "max-lg:hidden" })}
          >
            <UserRound /> <span className="max-w-28 truncate max-wide:sr-only">{me.name}</span>
          </Link>
        )}
        <Link href="/settings" aria-label="Settings" className={buttonClass({ look: "quiet" })}>
          <Settings />
        </Link>
        {operates && paused > 0 && (
          <CommandButton
            look="quiet"
            title={`Resumes ${count(paused, "task")}`}
            command={RESUME_ALL}
            busy={all.isPending}
            onRun={() => all.mutate("resume")}
          >
            <Play /> <span className="max-lg:sr-only">Resume all</span>
          </CommandButton>
        )}
        {operates && pausable > 0 && (
          <CommandButton
            look="quiet"
            title={`Pauses ${count(pausable, "task")} before the next step`}
            command={PAUSE_ALL}
            busy={all.isPending}
            onRun={() => all.mutate("pause")}
          >
            <Pause /> <span className="max-lg:sr-only">Pause all</span>
          </CommandButton>
        )}
        {operates && hasRuns && (
          <Link href="/new" className={buttonClass({ look: "primary", className: "ml-1 max-md:hidden" })}>
            <Plus /> New task
          </Link>
        )}
      </div>
    </header>
  );
}

export function TroubleBanner() {
  const offline = useConnection() === "offline";
  const outage = useOutage();
  if (!offline && !outage) return null;
  return (
    <p
      role="alert"
      className="flex shrink-0 items-center justify-center gap-2 border-b bg-red-tint px-3 py-1.5 text-meta text-red"
    >
      {offline ? <WifiOff /> : <DatabaseZap />}
      {offline
        ? "Not connected, so this page may be out of date. It will catch up by itself, and what you type is kept."
        : `${outage} The last change was not stored. Tasks wait, and carry on once it can be.`}
    </p>
  );
}
