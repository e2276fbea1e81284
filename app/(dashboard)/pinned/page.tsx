"use client";

import { clsx } from "clsx";
import { usePins } from "@/components/data/pins";
import { TaskPane } from "@/components/shell/task-pane";
import { Notice } from "@/components/ui/notice";

export default function PinnedPage() {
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
