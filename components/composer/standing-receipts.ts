import type { Message, StandingMessage } from "@/server/core/shapes";

type Receipts = StandingMessage["receipts"];

/** What can have become of a standing message in one task, in the order shown. `tally` follows a number. */
const GROUPS = [
  { status: "queued", title: "Queued", tally: "queued" },
  { status: "sent", title: "Sent, no reply yet", tally: "sent" },
  { status: null, title: "Cannot be reached: takes no messages", tally: "cannot be reached" },
  { status: "undelivered", title: "Not delivered: it ended first", tally: "not delivered" },
  { status: "unconfirmed", title: "Handed over, not confirmed", tally: "unconfirmed" },
  { status: "withdrawn", title: "Withdrawn, or dropped in a rewind", tally: "withdrawn" },
  { status: "delivered", title: "Read", tally: null },
] as const;

/** The receipts by status, with those that have not read it first. */
export const grouped = (receipts: Receipts) =>
  GROUPS.flatMap((group) => {
    const members = receipts.filter(({ status }) => status === group.status);
    return members.length > 0 ? { ...group, members } : [];
  });

export const countOf = (receipts: Receipts, wanted: Message["status"]): number =>
  receipts.filter(({ status }) => status === wanted).length;

/** How many tasks have been given the words, so that they can be neither changed nor taken back. */
export const countGiven = (receipts: Receipts): number =>
  receipts.filter(({ status, step }) => step !== null || status === "sent" || status === "unconfirmed").length;

/** As in “Read by 3 of 5, 1 queued, 1 cannot be reached”. */
export const tallyOf = (receipts: Receipts): string =>
  [
    `Read by ${countOf(receipts, "delivered")} of ${receipts.length}`,
    ...grouped(receipts).flatMap(({ members, tally }) => (tally ? `${members.length} ${tally}` : [])),
  ].join(", ");

export const entryFor = (items: StandingMessage[], { taskId, id }: Message): StandingMessage | undefined =>
  items.find(({ message }) => message.taskId === taskId && message.id === id);

/** All who get a standing message get the same words, so only an original can change, and only until one has them. */
export function hasOpenWords(message: Message, inForce: StandingMessage[]): boolean {
  if (!message.standing) return true;
  const entry = entryFor(inForce, message);
  return entry !== undefined && countGiven(entry.receipts) === 0;
}
