"use client";

import { clsx } from "clsx";
import { usePathname } from "next/navigation";
import { useSyncExternalStore, type ReactNode } from "react";
import { runCommand } from "@/components/commands/registry";
import { Broadcasts } from "@/components/composer/broadcast";
import { WRITE_MESSAGE } from "@/components/composer/message-box";
import { useCan } from "@/components/data/me";
import { useUnpinDeleted } from "@/components/data/pins";
import { useSelecting } from "@/components/data/selection";
import { useLiveSince } from "@/components/data/tasks";
import { useReviewCommand } from "@/components/home/use-review-command";
import { Inbox } from "@/components/inbox/inbox";
import { useOpenTaskAddress } from "@/components/navigation/task-address";
import { usePrefetch } from "@/components/navigation/use-prefetch";
import { useTaskHistory } from "@/components/navigation/use-task-history";
import { RewindDialogs } from "@/components/rewinds/dialogs";
import { TaskTree } from "@/components/task-tree/task-tree";
import { LiveSince, Skeleton } from "@/components/ui/notice";
import { PhoneTabs } from "./phone-tabs";
import { RecentTasks } from "./recent-tasks";
import { SideBySide } from "./side-by-side";
import { TroubleBanner, TopBar } from "./top-bar";
import { UnaffectedBanner } from "./unaffected";
import { useFirstRun } from "./use-first-run";
import { useFocusRescue } from "./use-focus-rescue";
import { useScreenCommands } from "./use-screen-commands";

const never = () => () => {};

/** The panes around every page. They depend on the browser's storage and socket, so the server sends only an outline. */
export function Shell({ screens, children }: { screens: string[]; children: ReactNode }) {
  usePrefetch(screens);
  useTaskHistory();
  const inBrowser = useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
  const liveSince = useLiveSince();
  return inBrowser ? (
    <LiveSince value={liveSince}>
      <Panes>{children}</Panes>
    </LiveSince>
  ) : (
    <main className="h-dvh border-t-48 border-side">
      <Skeleton label="Loading" />
    </main>
  );
}

/** The one pane that a phone shows at each address. At any other address it shows the centre. */
const PHONE_PANES: Record<string, "inbox" | "runs"> = { "/inbox": "inbox", "/runs": "runs" };

/** Three panes: the runs, the page or the open task in the centre, and the inbox. */
function Panes({ children: page }: { children: ReactNode }) {
  const path = usePathname();
  const selecting = useSelecting();
  const operates = useCan("operator");
  useFocusRescue();
  useScreenCommands();
  useReviewCommand();
  useUnpinDeleted();
  const address = useOpenTaskAddress();
  const taskId = address?.taskId ?? null;
  const centreOnly = useFirstRun() && !taskId;
  const phonePane = (!centreOnly && PHONE_PANES[path]) || "centre";

  return (
    <div className="flex h-dvh flex-col">
      {taskId && operates && (
        <nav aria-label="Skip">
          <button
            type="button"
            className="sr-only z-10 bg-card focus:not-sr-only focus:absolute focus:p-2"
            onClick={() => runCommand(WRITE_MESSAGE)}
          >
            Skip to the composer
          </button>
        </nav>
      )}
      <TopBar className={taskId ? "max-md:hidden" : undefined} />
      <TroubleBanner />
      <UnaffectedBanner />
      <RewindDialogs />
      <main tabIndex={-1} className="peer flex min-h-0 grow outline-none max-md:flex-col">
        {phonePane !== "centre" && (
          <h1 className={clsx("sr-only", path === "/inbox" ? "wide:hidden" : "md:hidden")}>Tiller</h1>
        )}
        {!centreOnly && (
          <nav
            aria-label="Runs"
            className={clsx(
              "flex min-h-0 flex-col bg-side max-md:grow md:w-80 md:shrink-0 md:border-r",
              phonePane !== "runs" && "max-md:hidden",
            )}
          >
            <TaskTree currentId={taskId} />
          </nav>
        )}
        <div
          className={clsx(
            "@container flex min-w-0 flex-col md:grow",
            phonePane === "centre" && "min-h-0 grow",
            phonePane === "inbox" && "max-md:hidden",
            !centreOnly && path === "/inbox" && "max-wide:hidden",
          )}
        >
          <div className={clsx("flex min-h-0 grow flex-col", phonePane !== "centre" && "max-md:hidden")}>
            <RecentTasks />
            {address?.beside && <SideBySide taskId={address.taskId} beside={address.beside} />}
            {!taskId && page}
          </div>
          {operates && <Broadcasts selecting={selecting} />}
        </div>
        {!centreOnly && (
          <section
            aria-label="Needs you"
            className={clsx(
              "flex min-h-0 min-w-0 flex-col bg-side max-wide:grow wide:w-86 wide:shrink-0 wide:border-l",
              phonePane !== "inbox" && "max-md:hidden",
              path !== "/inbox" && "md:max-wide:hidden",
              // A diff, or a second task, needs the room. The top bar still says what needs you.
              (address?.tab === "changes" || address?.beside) && "max-[120rem]:hidden",
            )}
          >
            <Inbox />
          </section>
        )}
      </main>
      {!centreOnly && <PhoneTabs className={clsx(taskId && "peer-has-data-pane:hidden")} />}
    </div>
  );
}
