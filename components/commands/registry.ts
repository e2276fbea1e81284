import type { RefObject } from "react";

// The one list of what a person can do by key or from the palette. A feature defines each of its commands at the top
// of a module, with `defineCommand`, and the component that can carry it out offers to, with `useCommand`.
// The key sheet lists what is defined. The palette and the keyboard run what is offered at that moment.

/** The headings of the key sheet, in order. */
export const GROUPS = ["Anywhere", "Runs", "This task", "Changes", "Needs you", "In the composer"] as const;

export type Command = {
  group: (typeof GROUPS)[number];
  label: string;
  /** The values of `KeyboardEvent.key` that run it, outside a text box. A capital letter means Shift. */
  keys?: string[];
  /** Keys that a component handles itself, as the key sheet shows them. “Mod” stands for Ctrl or ⌘. */
  localKeys?: string;
  /** It is left out of the palette. */
  keyOnly?: boolean;
  /** It changes something, so a viewer is neither offered it nor told of its keys. */
  forOperators?: boolean;
};

/** A mounted component's offer to carry out a command. */
export type Offer = {
  /** It is given the key press, if that is what ran the command. */
  run: (event?: KeyboardEvent) => void;
  isAvailable: () => boolean;
  /** The task pane that the component is in, if it is in one. */
  scope: RefObject<HTMLElement | null> | null;
};

const offers = new Map<Command, Set<Offer>>();

let isOperator = true;

/** Says whether the person at this browser may use the commands that are for operators. */
export function allowOperatorCommands(allowed: boolean): void {
  isOperator = allowed;
}

const isAllowed = (command: Command): boolean => isOperator || !command.forOperators;

export function defineCommand(command: Command): Command {
  // In development a module runs again when it is edited, and its new commands replace its old ones.
  for (const known of offers.keys())
    if (known.group === command.group && known.label === command.label) offers.delete(known);
  offers.set(command, new Set());
  return command;
}

/** Lists keys on the key sheet that a component handles itself, such as Enter in a text box. */
export function describeKeys(
  group: Command["group"],
  labelsAndKeys: Record<string, string>,
  more?: Pick<Command, "forOperators">,
): void {
  for (const [label, localKeys] of Object.entries(labelsAndKeys)) defineCommand({ group, label, localKeys, ...more });
}

/** Every command that the person's role allows, by group. In a group, those that the keyboard runs come first. */
export const allCommands = (): Command[] =>
  [...offers.keys()]
    .filter(isAllowed)
    .toSorted((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || Number(!a.keys) - Number(!b.keys));

/** Returns the way to withdraw the offer. */
export function addOffer(command: Command, offer: Offer): () => void {
  offers.get(command)?.add(offer);
  return () => offers.get(command)?.delete(offer);
}

/** Of the task panes on screen, the one that commands apply to: the one with the focus, or else the open task's, or the first. */
function activeScope(): HTMLElement | undefined {
  const mounted = [...offers.values()].flatMap((set) => [...set].flatMap(({ scope }) => scope?.current ?? []));
  const scopes = [...new Set(mounted)].filter((scope) => scope.checkVisibility());
  return (
    scopes.find((scope) => scope.contains(document.activeElement)) ??
    scopes.find((scope) => scope.closest("[data-open-task]")) ??
    scopes.toSorted((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_PRECEDING ? 1 : -1))[0]
  );
}

function offerFor(command: Command): Offer | undefined {
  if (!isAllowed(command)) return undefined;
  const active = activeScope();
  return [...(offers.get(command) ?? [])].find(
    ({ scope, isAvailable }) => (!scope || scope.current === active) && isAvailable(),
  );
}

export const canRun = (command: Command): boolean => offerFor(command) !== undefined;

/** Does nothing if no component offers the command now. */
export const runCommand = (command: Command, event?: KeyboardEvent): void => offerFor(command)?.run(event);
