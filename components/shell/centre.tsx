import { clsx } from "clsx";
import { useSearchParams } from "next/navigation";
import { Activity, useState } from "react";
import { useSetup } from "@/components/data/setup";
import { usePins } from "@/components/data/view";
import { Found } from "@/components/settings/found";
import { SettingsPage } from "@/components/settings/settings-page";
import { StartPage } from "@/components/start/start-page";
import { Notice, Skeleton } from "@/components/ui/notice";
import { TaskPane } from "./task-pane";

/** So many of the tasks last looked at stay on the page, hidden, with their reading position and what was opened. */
const KEPT_TASKS = 8;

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
      {path === "/pinned" ? <Pinned /> : !taskId && <SetupPages path={path} firstRun={firstRun} />}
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
  const fault = error ?? failureReason;
  if (!["/", "/new", "/inbox", "/runs", "/settings"].includes(path))
    return <Notice title="There is no such page">Check the address.</Notice>;
  if (!setup || firstRun === undefined)
    return fault ? (
      <Notice title="The settings could not be loaded">{fault.message}</Notice>
    ) : (
      <Skeleton label="Loading" />
    );
  return path === "/settings" ? (
    <SettingsPage setup={setup} />
  ) : (
    <StartPage focusPrompt={path === "/new"} setup={setup} firstRun={firstRun} found={<Found setup={setup} />} />
  );
}
