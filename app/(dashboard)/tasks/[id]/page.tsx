"use client";

import { useOpenTaskId } from "@/components/navigation/task-address";
import { NoSuchPage } from "@/components/shell/no-such-page";

/**
 * The layout draws the task itself, with `RecentTasks`, because Next unmounts a page when it is left, and a task must
 * keep its reading position. What remains for this page is an address whose id is malformed.
 */
export default function TaskPage() {
  return useOpenTaskId() ? null : <NoSuchPage />;
}
