import type { Task, Tiller } from "tiller-client";
import { AUTO_IN_SHARED_FOLDER } from "@/server/core/approvals";
import { note } from "./output";

/** Says what a person should know of the approvals that they have just chosen for a task, if anything. */
export async function cautionAboutMode(tiller: Tiller, task: Task): Promise<void> {
  if (task.external)
    note(`tiller: ${task.agent} runs outside Tiller, and asks by its own rules. --approvals does not change those.`);
  else if (task.approvals === "auto" && !(await isInCheckout(tiller, task))) note(`tiller: ${AUTO_IN_SHARED_FOLDER}`);
}

const isInCheckout = async (tiller: Tiller, { isolated, parentId }: Task): Promise<boolean> =>
  isolated || (parentId !== null && isInCheckout(tiller, await tiller.task(parentId)));
