import { Pin } from "lucide-react";
import type { Message } from "@/server/core/shapes";
import { NamedLink } from "./named-link";

/** Marks a message as standing. On a copy, it links to the task that the original was sent to. */
export function StandingLabel({ message: { taskId, original } }: { message: Message }) {
  return (
    <span className="text-secondary">
      <Pin className="mr-1 inline size-3! align-[-0.1em]" />
      <span className="font-medium">Standing</span>
      {original?.taskId === taskId && ", sent again"}
      {original && original.taskId !== taskId && (
        <>
          , from <NamedLink taskId={original.taskId} />
        </>
      )}
    </span>
  );
}
