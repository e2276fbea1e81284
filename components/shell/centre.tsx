import { clsx } from "clsx";
import { useSearchParams } from "next/navigation";
import { Activity, useState, type ComponentType } from "react";
import { useCan, useMe } from "@/components/data/me";
import { useSetup } from "@/components/data/setup";
import { usePins } from "@/components/data/view";
import { Found } from "@/components/settings/found";
import { SettingsPage } from "@/components/settings/settings-page";
import { StartPage } from "@/components/start/start-page";
import { AccountPage } from "@/components/team/account-page";
import { AuditPage } from "@/components/team/audit-page";
import { TeamPage } from "@/components/team/team-page";
import { Notice, Skeleton } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { reaches, type Role } from "@/server/core/team";
import { TaskPane } from "./task-pane";

/** So many of the tasks last looked at stay on the page, hidden, with their reading position and what was opened. */
const KEPT_TASKS = 8;

const PAGES: Record<string, { View: ComponentType; role: Role }> = {
  "/pinned": { View: Pinned, role: "viewer" },
  "/account": { View: AccountPage, role: "viewer" },
  "/team": { View: TeamPage, role: "owner" },
  "/audit": { View: AuditPage, role: "owner" },
};

export function Centre({
  path,
  taskId,
  firstRun,
}: {
  path: string;
  taskId: string | null;
  firstRun: boolean | undefined;
}) {
  const query = useSearchParams();
  const { role } = useMe();
  const page = PAGES[path];
  const [recent, setRecent] = useState<string[]>([]);
  if (taskId && recent[0] !== taskId) setRecent([taskId, ...recent.filter((id) => id !== taskId)].slice(0, KEPT_TASKS));
  return (
    <>
      {/* In a fixed order, since moving an element drops its scroll position. */}
      {recent.toSorted().map((id) => (
        <Activity key={id} mode={id === taskId ? "visible" : "hidden"}>
          <TaskPane
            id={id}
            tab={(id === taskId && query.get("tab")) || "transcript"}
            step={(id === taskId && Number(query.get("step"))) || null}
          />
        </Activity>
      ))}
      {page && !reaches(role, page.role) ? (
        <Notice title="This page is for owners">Your role is {role}.</Notice>
      ) : page ? (
        <page.View />
      ) : (
        !taskId && <SetupPages path={path} firstRun={firstRun} />
      )}
    </>
  );
}

function Pinned() {
  const { pins } = usePins();
  if (pins.length === 0)
    return (
      <Notice title="Nothing is pinned">
        Pin up to four tasks from their menus, and watch them here side by side.
      </Notice>
    );
  return (
    <div
      className={clsx(
        "grid min-h-0 grow auto-rows-[minmax(24rem,1fr)] gap-px overflow-y-auto bg-divider",
        pins.length > 1 && "@2xl:grid-cols-2",
        pins.length > 2 && "@7xl:auto-cols-fr @7xl:grid-flow-col",
      )}
    >
      {pins.map((id) => (
        <TaskPane key={id} id={id} tab={null} step={null} />
      ))}
    </div>
  );
}

function SetupPages({ path, firstRun }: { path: string; firstRun: boolean | undefined }) {
  const { data: setup, error, failureReason } = useSetup();
  const operates = useCan("operator");
  const fault = error ?? failureReason;
  if (!["/", "/new", "/inbox", "/runs", "/settings"].includes(path))
    return <Notice title="There is no such page">Check the address.</Notice>;
  if (!setup || firstRun === undefined)
    return fault ? (
      <Notice title="The settings could not be loaded">{fault.message}</Notice>
    ) : (
      <Skeleton label="Loading" />
    );
  if (path !== "/settings" && !operates)
    return (
      <Page
        title={firstRun ? "No tasks yet" : "Pick a task"}
        lead="You are a viewer, so you can watch the team’s runs as they happen."
      />
    );
  return path === "/settings" ? (
    <SettingsPage setup={setup} />
  ) : (
    <StartPage focusPrompt={path === "/new"} setup={setup} firstRun={firstRun} found={<Found setup={setup} />} />
  );
}
