import { defuse, headline } from "./text";

// Lists of agents and of skills for a prompt, which must stay short however many there are.

const DESCRIPTION_LENGTHS = [1024, 600, 300, 150, 80];

/** A line for each item, with descriptions as long as `room` characters allow. Null if even short ones do not fit. */
export function describedWithin(items: { name: string; description: string }[], room: number): string | null {
  for (const length of DESCRIPTION_LENGTHS) {
    const list = items.map(({ name, description }) => `- ${name}: ${defuse(headline(description, length))}`).join("\n");
    if (list.length <= room) return list;
  }
  return null;
}

/** As many of the names as fit in `room` characters, and a count of the rest. */
export function namesWithin(names: string[], room: number): string {
  let length = 0;
  const shown = names.filter((name) => (length += name.length + ", ".length) <= room);
  return [...shown, ...(shown.length < names.length ? [`and ${names.length - shown.length} more`] : [])].join(", ");
}
