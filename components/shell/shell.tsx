"use client";

import { clsx } from "clsx";
import { Inbox as InboxIcon, ListTree, Plus } from "lucide-react";
import { usePathname } from "next/navigation";
import { useSyncExternalStore } from "react";
import { useSetup } from "@/components/data/setup";
import { useBoard } from "@/components/data/tasks";
import { Inbox } from "@/components/inbox/inbox";
import { Found } from "@/components/settings/found";
import { SettingsPage } from "@/components/settings/settings-page";
import { StartPage } from "@/components/start/start-page";
import { TaskTree } from "@/components/task-tree/task-tree";
import { Link } from "@/components/ui/link";
import { Notice, Skeleton } from "@/components/ui/notice";
import { tallyOf } from "./tally";
import { TaskPane } from "./task-pane";
import { OfflineBanner, TopBar } from "./top-bar";

const PHONE_TABS = [
  { href: "/inbox", label: "Needs you", Icon: InboxIcon },
  { href: "/", label: "Runs", Icon: ListTree },
  { href: "/new", label: "New task", Icon: Plus },
];

const never = () => () => {};

/** The three panes. On a narrow screen, the address picks which of them shows. */
export function Shell() {
  const path = usePathname();
  const tally = useBoard(tallyOf);
  const inBrowser = useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
  const taskId = /^\/tasks\/([\w-]+)$/.exec(path)?.[1] ?? null;
  const firstRun = tally?.tasks === 0 && !taskId;

  const needYou = tally?.needYou ?? 0;

  return (
    <div className="flex h-dvh flex-col">
      <title>{needYou > 0 ? `(${needYou}) Tiller` : "Tiller"}</title>
      <TopBar tally={tally} />
      <OfflineBanner />
      <div className="flex min-h-0 grow">
        {!firstRun && (
          <nav
            aria-label="Runs"
            className={clsx(
              "flex w-80 shrink-0 flex-col bg-side max-md:w-full md:border-r",
              path !== "/" && "max-md:hidden",
            )}
          >
            <TaskTree currentId={taskId} />
          </nav>
        )}
        <main
          className={clsx(
            "flex min-w-0 grow flex-col",
            !firstRun && { "max-md:hidden": path === "/", "max-wide:hidden": path === "/inbox" },
          )}
        >
          {taskId && inBrowser ? (
            <TaskPane key={taskId} id={taskId} />
          ) : tally ? (
            <SetupPages path={path} firstRun={firstRun} />
          ) : (
            <Skeleton label="Loading" />
          )}
        </main>
        {!firstRun && (
          <section
            aria-label="Needs you"
            className={clsx(
              "flex min-w-0 flex-col bg-side max-wide:grow wide:w-86 wide:shrink-0 wide:border-l",
              path !== "/inbox" && "max-wide:hidden",
            )}
          >
            {inBrowser && <Inbox />}
          </section>
        )}
      </div>
      {!firstRun && (
        <nav aria-label="Sections" className="grid shrink-0 grid-cols-3 border-t bg-side md:hidden">
          {PHONE_TABS.map(({ href, label, Icon }) => (
            <Link
              key={href}
              href={href}
              className={clsx(
                "flex h-14 flex-col items-center justify-center gap-0.5 text-badge font-medium",
                path === href ? "text-accent" : "text-muted",
              )}
            >
              <Icon className="size-5!" />
              {label}
            </Link>
          ))}
        </nav>
      )}
    </div>
  );
}

function SetupPages({ path, firstRun }: { path: string; firstRun: boolean }) {
  const { data: setup, error, failureReason } = useSetup();
  const fault = error ?? failureReason;
  if (!["/", "/new", "/inbox", "/settings"].includes(path))
    return <Notice title="There is no such page">Check the address.</Notice>;
  if (!setup)
    return fault ? (
      <Notice title="The settings could not be loaded">{fault.message}</Notice>
    ) : (
      <Skeleton label="Loading" />
    );
  return path === "/settings" ? (
    <SettingsPage setup={setup} />
  ) : (
    <StartPage setup={setup} firstRun={firstRun} found={<Found setup={setup} />} />
  );
}
