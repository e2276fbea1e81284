import type { Caller } from "@/server/auth/access";
import { noSuchQuestion, noSuchTask, refuse, type Refusal } from "@/server/core/refusal";
import { restrictedAccountOf, privateTo, reaches, sees, type Reader, type Role } from "@/server/core/team";
import type { Store } from "@/server/store/store";

/**
 * What a request concerns.
 * - `task`, `question`: the one whose id is in the path, which the guard hides if it is private.
 * - `runs`: any number of them. The store's reads of many runs take the caller, and leave out what is private.
 * - `attached`: the tasks that the caller's own credential has registered.
 * - `keys`: it grants lasting access. An API token may not, since that access would outlast the token's revocation.
 * - `password`: how the caller signs in, which only a browser may change.
 * - `configuration`: it writes `tiller.yaml` or `.env`, which only a browser may do.
 * - `server`: the server itself, and no run.
 */
export type Subject = "task" | "question" | "runs" | "attached" | "keys" | "password" | "configuration" | "server";

/** A route's access requirement: the lowest role that may call it, and what it concerns. */
export type RouteAccess<S extends Subject = Subject> = [least: Role, subject: S];

export const refuseRole = ({ role }: Reader, least: Role): Refusal | undefined =>
  reaches(role, least) ? undefined : refuse("forbidden", `Your role is ${role}, and this takes an ${least}.`);

/** The one check of who may do what. A private task gets the reply that a missing one does. */
export async function refuseCaller(
  store: Store,
  { member, through }: Caller,
  [least, subject]: RouteAccess,
  id = "",
): Promise<Refusal | undefined> {
  const refusal = refuseRole(member, least);
  if (refusal) return refusal;
  if (subject === "keys" && through === "api token")
    return refuse("forbidden", "An API token cannot do this. Use the dashboard or TILLER_TOKEN.");
  if ((subject === "password" || subject === "configuration") && through !== "browser")
    return refuse("forbidden", "Do this in the dashboard.");
  if ((subject !== "task" && subject !== "question") || restrictedAccountOf(member) === null) return undefined;

  const taskId = subject === "task" ? id : (await store.question(id))?.taskId;
  const task = taskId === undefined ? null : await store.state(taskId);
  if (task && sees(member, privateTo(task))) return undefined;
  return subject === "task" ? noSuchTask(id) : noSuchQuestion(id);
}
