import { z } from "zod";
import { BUILT_IN_OWNER } from "@/server/core/team";
import { ApiError, request } from "./http";

// The browser's storage keeps drafts, and with them a question's text, quoted lines, and the names of tasks and files.
// When an owner is demoted, what is about other people's private runs has to go, and the rest has to stay.
//
// A stored value is about a task if its name ends in `:TASK_ID`. An entry of a stored list or record is about every task
// that a `taskId` field in it names.

/** People who share a browser do not get each other's unsent words. */
export const storagePrefixOf = (account: string): string =>
  account === BUILT_IN_OWNER.id ? "tiller:" : `tiller:${account}:`;

/** The boxes that belong to no task. Their names stand where a task's id would. */
const OTHER_BOXES = new Set(["new-task", "broadcast"]);

/** Set once the storage has nothing left from a time when the account was an owner. */
const checkedKeyOf = (account: string): string => `${storagePrefixOf(account)}checked`;

const Collection = z.union([z.array(z.unknown()), z.record(z.string(), z.unknown())]);

function collectionAt(key: string): z.infer<typeof Collection> {
  try {
    return Collection.parse(JSON.parse(localStorage.getItem(key) ?? ""));
  } catch {
    return [];
  }
}

function tasksNamedIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([field, inner]) =>
    field === "taskId" && typeof inner === "string" ? inner : tasksNamedIn(inner),
  );
}

function storedValuesOf(account: string) {
  const prefix = storagePrefixOf(account);
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix))
    .map((key) => {
      const suffix = /:([\w-]+)$/.exec(key.slice(prefix.length))?.[1];
      return { key, taskId: suffix && !OTHER_BOXES.has(suffix) ? suffix : null, collection: collectionAt(key) };
    });
}

const isHidden = (id: string): Promise<boolean> =>
  request("GET /tasks/:id", { params: { id } }).then(
    () => false,
    (error: unknown) => (error instanceof ApiError && error.code === "not_found" ? true : Promise.reject(error)),
  );

function without(collection: z.infer<typeof Collection>, hidden: Set<string>): unknown {
  const stays = (entry: unknown) => !tasksNamedIn(entry).some((id) => hidden.has(id));
  return Array.isArray(collection)
    ? collection.filter(stays)
    : Object.fromEntries(Object.entries(collection).filter(([, entry]) => stays(entry)));
}

const storedTaskIds = (account: string): Set<string> =>
  new Set(storedValuesOf(account).flatMap(({ taskId, collection }) => taskId ?? tasksNamedIn(collection)));

/** An owner's page may store things about any private run, so the account's next page in a lower role must check. */
export const markUnchecked = (account: string): void => localStorage.removeItem(checkedKeyOf(account));

export const isChecked = (account: string): boolean => localStorage.getItem(checkedKeyOf(account)) !== null;

/** Removes what is stored about each task that the server no longer shows to the account. */
export async function forgetHiddenTasks(account: string): Promise<void> {
  const hidden = new Set<string>();
  for (const id of storedTaskIds(account)) if (await isHidden(id)) hidden.add(id);
  for (const { key, taskId, collection } of storedValuesOf(account)) {
    if (taskId && hidden.has(taskId)) localStorage.removeItem(key);
    else if (tasksNamedIn(collection).some((id) => hidden.has(id)))
      localStorage.setItem(key, JSON.stringify(without(collection, hidden)));
    else continue;
    // A browser tells only the other tabs of a change.
    dispatchEvent(new StorageEvent("storage", { key }));
  }
  localStorage.setItem(checkedKeyOf(account), "true");
}
