import { skipToken } from "@tanstack/react-query";
import type { TaskSummary } from "@/server/core/shapes";
import { CodePlaceholder, useLateCode } from "./late-code";

/** The condition keeps the diff library out of the server's build. */
const loadCode = typeof window === "undefined" ? skipToken : () => import("./changes-tab");

export function LateChangesTab({ task }: { task: TaskSummary }) {
  const { data: code, isError } = useLateCode("changes tab", loadCode);
  return code ? <code.ChangesTab task={task} /> : <CodePlaceholder hasFailed={isError} />;
}
