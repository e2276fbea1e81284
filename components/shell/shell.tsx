"use client";

import { clsx } from "clsx";
import { Inbox as InboxIcon, ListTree, Plus } from "lucide-react";
import { usePathname } from "next/navigation";
import { useSyncExternalStore } from "react";
import { Broadcasts } from "@/components/composer/broadcast";
import { useCan } from "@/components/data/me";
import { useBoard, useLiveSince } from "@/components/data/tasks";
import { useSelecting } from "@/components/data/view";
import { Inbox } from "@/components/inbox/inbox";
import { run } from "@/components/palette/commands";
import { TaskTree } from "@/components/task-tree/task-tree";
import { Link } from "@/components/ui/link";
import { LiveSince, Skeleton } from "@/components/ui/notice";
import { Centre } from "./centre";
import { TroubleBanner, TopBar } from "./top-bar";
import { UnaffectedBanner } from "./unaffected";
import { useFocusRescue } from "./use-focus-rescue";

const PHONE_TABS = [
  { href: "/inbox", label: "Needs you", Icon: InboxIcon },
  { href: "/runs", label: "Runs", Icon: ListTree },
  { href: "/new", label: "New task", Icon: Plus },
];

const never = () => () => {};

/** All of the dashboard depends on this browser's storage and socket, so the server sends only its outline. */
export function Shell() {
  const inBrowser = useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
  const liveSince = useLiveSince();
  return inBrowser ? (
    <LiveSince value={liveSince}>
      <Panes />
    </LiveSince>
  ) : (
    <main className="h-dvh border-t-48 border-side">
      <Skeleton label="Loading" />
    </main>
  );
}

/** Three panes. On a narrow screen the address picks one, and the first is the inbox. */
function Panes() {
  const path = usePathname();
  const selecting = useSelecting();
  const operates = useCan("operator");
  useFocusRescue();
  const taskId = /^\/tasks\/([\w-]+)$/.exec(path)?.[1] ?? null;
  const firstRun = useBoard((board) => board.tasks.size === 0 && !board.others);
  const alone = firstRun && !taskId;
  const phone = alone ? "main" : path === "/runs" ? "runs" : path === "/" || path === "/inbox" ? "inbox" : "main";

  return (
    <div className="flex h-dvh flex-col">
      {taskId && (
        <nav aria-label="Skip">
          <button
            type="button"
            className="sr-only z-10 bg-card focus:not-sr-only focus:absolute focus:p-2"
            onClick={() => run({ does: "write" })}
          >
            Skip to the composer
          </button>
        </nav>
      )}
      <TopBar className={taskId ? "max-md:hidden" : undefined} />
      <TroubleBanner />
      <UnaffectedBanner />
      <main tabIndex={-1} className="peer flex min-h-0 grow outline-none max-md:flex-col">
        {phone !== "main" && (
          <h1 className={clsx("sr-only", path === "/inbox" ? "wide:hidden" : "md:hidden")}>Tiller</h1>
        )}
        {!alone && (
          <nav
            aria-label="Runs"
            className={clsx(
              "flex min-h-0 flex-col bg-side max-md:grow md:w-80 md:shrink-0 md:border-r",
              phone !== "runs" && "max-md:hidden",
            )}
          >
            <TaskTree currentId={taskId} />
          </nav>
        )}
        <div
          className={clsx(
            "@container flex min-w-0 flex-col md:grow",
            phone === "main" && "min-h-0 grow",
            phone === "inbox" && "max-md:hidden",
            !alone && path === "/inbox" && "max-wide:hidden",
          )}
        >
          <div className={clsx("flex min-h-0 grow flex-col", phone !== "main" && "max-md:hidden")}>
            <Centre path={path} taskId={taskId} firstRun={firstRun} />
          </div>
          {operates && <Broadcasts selecting={selecting} />}
        </div>
        {!alone && (
          <section
            aria-label="Needs you"
            className={clsx(
              "flex min-h-0 min-w-0 flex-col bg-side max-wide:grow wide:w-86 wide:shrink-0 wide:border-l",
              phone !== "inbox" && "max-md:hidden",
              path !== "/inbox" && "md:max-wide:hidden",
            )}
          >
            <Inbox />
          </section>
        )}
      </main>
      {!alone && (
        <nav
          aria-label="Sections"
          className={clsx(
            "grid shrink-0 auto-cols-fr grid-flow-col border-t bg-side md:hidden",
            taskId && "peer-has-data-pane:hidden",
          )}
        >
          {PHONE_TABS.filter(({ href }) => operates || href !== "/new").map(({ href, label, Icon }) => {
            const current = href === (path === "/" ? "/inbox" : path);
            return (
              <Link
                key={href}
                href={href}
                aria-current={current}
                className={clsx(
                  "flex h-14 flex-col items-center justify-center gap-0.5 text-badge font-medium",
                  current ? "text-accent" : "text-muted",
                )}
              >
                <Icon className="size-5!" />
                {label}
              </Link>
            );
          })}
        </nav>
      )}
    </div>
  );
}
