import Link from "next/link";
import type { ComponentProps } from "react";
import { openTask } from "./open-task";
import { taskHref, type TaskAddress } from "./task-address";

/** A link to a task. Any other screen takes a plain `next/link`. */
export function TaskLink({
  taskId,
  tab,
  step,
  beside,
  ...props
}: TaskAddress & Omit<ComponentProps<typeof Link>, "href">) {
  const address = { taskId, tab, step, beside };
  return (
    <Link
      href={taskHref(address)}
      prefetch={false}
      onNavigate={(navigation) => {
        navigation.preventDefault();
        openTask(address);
      }}
      {...props}
    />
  );
}
