import type { Caller } from "@/server/auth/access";
import { noSuchQuestion, noSuchTask, refuse, type Refusal } from "@/server/core/refusal";
import { restrictedAccountOf, privateTo, reaches, sees, type Reader, type Role } from "@/server/core/team";
import type { Store } from "@/server/store/store";

/**
 * What a request concerns.
 * - `task`, `question`: the one whose id is in the path, which the guard hides if it is private.
 * - `runs`: any number of them. The handler passes the caller to reads that cannot be made without one.
 * - `attached`: the tasks that the caller's own credential has registered.
 * - `keys`: lasting access. An API token may not, or revoking it would not end its holder's.
 * - `password`: how the caller signs in, which only a browser may change.
 * - `server`: nothing of any run's.
 */
export type About = "task" | "question" | "runs" | "attached" | "keys" | "password" | "server";

export type RouteAccess<A extends About = About> = [least: Role, about: A];

export const refuseRole = ({ role }: Reader, least: Role): Refusal | undefined =>
  reaches(role, least) ? undefined : refuse("forbidden", `Your role is ${role}, and this takes an ${least}.`);

/** The one check of who may do what. A private task gets the reply that a missing one does. */
export async function refuseCaller(
  store: Store,
  { member, through }: Caller,
  [least, about]: RouteAccess,
  id = "",
): Promise<Refusal | undefined> {
  const refusal = refuseRole(member, least);
  if (refusal) return refusal;
  if (about === "keys" && through === "api token")
    return refuse("forbidden", "An API token cannot do this. Use the dashboard or TILLER_TOKEN.");
  if (about === "password" && through !== "browser") return refuse("forbidden", "Do this in the dashboard.");
  if ((about !== "task" && about !== "question") || restrictedAccountOf(member) === null) return undefined;

  const taskId = about === "task" ? id : (await store.question(id))?.taskId;
  const task = taskId === undefined ? null : await store.state(taskId);
  if (task && sees(member, privateTo(task))) return undefined;
  return about === "task" ? noSuchTask(id) : noSuchQuestion(id);
}
