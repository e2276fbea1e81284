import { useEffect, useEffectEvent } from "react";
import { endingSeen } from "@/components/data/backlogs";
import { useIsUnread, useMarkRead } from "@/components/data/read-marks";
import { usePageIsVisible } from "@/components/data/visibility";
import type { TaskSummary } from "@/server/core/shapes";

/** Marks a task's ending as read once the task is on screen. One that ends in a background tab stays unread. */
export function useReadOnOpen(task: TaskSummary): void {
  const isUnread = useIsUnread(task);
  const isVisible = usePageIsVisible();
  const markRead = useMarkRead();
  const read = useEffectEvent(() => markRead({ marks: [endingSeen(task)] }));
  useEffect(() => {
    if (isUnread && isVisible) read();
  }, [isUnread, isVisible]);
}
