import { navigate } from "@/components/ui/link";

// A control offers itself to the keyboard and the palette with `data-command`. So a command is there exactly
// when its control is, and does just what a click on it does.

export type Command = {
  name: string;
  key?: string;
  /** The control that it presses, or else what it does. */
  does: string | (() => void);
};

const visible = (selector: string): HTMLElement[] =>
  [...document.querySelectorAll<HTMLElement>(selector)].filter((each) =>
    (each.closest("[popover]")?.parentElement ?? each).checkVisibility(),
  );

/** Of pinned tasks, the one with the focus is meant. */
function controlFor(command: string): HTMLElement | undefined {
  const controls = visible(`[data-command="${command}"]:not(:disabled)`);
  return controls.find((control) => control.closest("[data-pane]")?.contains(document.activeElement)) ?? controls[0];
}

function moveInRuns(by: 1 | -1): void {
  const rows = visible("[data-row]");
  const at = rows.findIndex((row) => row.ariaCurrent);
  const row = rows[at < 0 ? 0 : at + by];
  row?.click();
  row?.focus();
}

function nextCard(): void {
  const cards = visible("[data-card]");
  if (cards.length === 0 && document.querySelector("[data-card]")) {
    // On a narrow screen the inbox is a page of its own.
    navigate("/inbox");
    new ResizeObserver(([first], observer) => {
      if (!(first?.target instanceof HTMLElement) || !first.target.checkVisibility()) return;
      first.target.focus();
      observer.disconnect();
    }).observe(document.querySelector("[data-card]") ?? document.body);
  }
  cards[(cards.findIndex((card) => card.contains(document.activeElement)) + 1) % cards.length]?.focus();
}

function openCardsTask(): void {
  const path = document.activeElement?.closest<HTMLElement>("[data-card]")?.dataset.card;
  if (path) navigate(path);
}

export const COMMANDS: Record<string, Command[]> = {
  Anywhere: [
    { name: "Search, or run a command", key: "/", does: "palette" },
    { name: "New task", key: "c", does: () => navigate("/new") },
    { name: "Settings", key: ",", does: () => navigate("/settings") },
    { name: "Account", does: () => navigate("/account") },
    { name: "Show the pinned tasks", key: "v", does: "pinned" },
    { name: "Pause everything", does: "pause-all" },
    { name: "Resume everything", does: "resume-all" },
  ],
  Runs: [
    { name: "Next task", key: "j", does: () => moveInRuns(1) },
    { name: "Previous task", key: "k", does: () => moveInRuns(-1) },
    { name: "Fold or unfold its subagents", key: "z", does: "fold" },
    { name: "Select it, for a broadcast", key: "x", does: "select" },
    { name: "Filter the runs", key: "f", does: "filter" },
  ],
  "This task": [
    { name: "Write a message", key: "m", does: "write" },
    { name: "Scroll the transcript", key: "r", does: "transcript" },
    { name: "Next tab", key: "t", does: "next-tab" },
    { name: "Pin or unpin", key: "p", does: "pin" },
    { name: "Pause", key: "P", does: "pause" },
    { name: "Resume", key: "R", does: "resume" },
    { name: "Wrap up", does: "wrap-up" },
    { name: "Cancel…", key: "X", does: "cancel" },
    { name: "Retry", does: "retry" },
    { name: "Retry on another model…", does: "retry-on-model" },
    { name: "Rename…", does: "rename" },
    { name: "Change the model…", does: "change-model" },
    { name: "Export the run as Markdown", does: "export-markdown" },
    { name: "Export the run as JSON", does: "export-json" },
    { name: "Archive or restore the run", does: "archive" },
    { name: "Delete the run…", does: "delete" },
  ],
  "Needs you": [
    { name: "Next item", key: "n", does: nextCard },
    { name: "Open the item’s task", key: "o", does: openCardsTask },
  ],
};

export const isAvailable = ({ does }: Command): boolean => typeof does !== "string" || controlFor(does) !== undefined;

export function run({ does }: Pick<Command, "does">): void {
  if (typeof does !== "string") return does();
  const control = controlFor(does);
  if (control?.matches("textarea, select, section")) control.focus();
  else control?.click();
}

export const keyName = (key: string): string => (/^[A-Z]$/.test(key) ? `⇧ ${key}` : key.toUpperCase());
