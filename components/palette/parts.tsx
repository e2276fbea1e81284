import { plain } from "@/components/ui/format";

export const ITEM =
  "flex min-h-field cursor-pointer items-center gap-2 rounded-md px-2 py-1 data-[selected=true]:bg-accent-tint";
export const GROUP =
  "[&_[cmdk-group-heading]]:px-2 [&_[cmdk-group-heading]]:py-1.5 [&_[cmdk-group-heading]]:text-meta [&_[cmdk-group-heading]]:text-muted";

/** A task's name after those of its ancestors. Where there is too little room, theirs are cut short first. */
export function TaskPath({ path, after }: { path: string[]; after?: string }) {
  const ancestors = path.slice(0, -1).map((name) => `${plain(name)} › `);
  return (
    <span className="flex min-w-0 flex-1 *:overflow-hidden *:text-ellipsis *:whitespace-pre">
      <span>{ancestors.join("")}</span>
      <span className={ancestors.length > 0 ? "max-w-3/4 shrink-0" : undefined}>{plain(path.at(-1) ?? "")}</span>
      <span className="shrink-0">{after}</span>
    </span>
  );
}
