import { Fragment, type ReactNode } from "react";

type Props<Item> = { items: Item[]; most: number; render: (item: Item) => ReactNode };

/** A list within a sentence: “a, b and c”, or “a, b and 7 more”. */
export function ShortList<Item>({ items, most, render }: Props<Item>) {
  const parts = items.slice(0, most).map(render);
  if (items.length > most) parts.push(`${items.length - most} more`);
  return parts.map((part, index) => (
    // oxlint-disable-next-line react/no-array-index-key -- a part is its position
    <Fragment key={index}>
      {index > 0 && (index === parts.length - 1 ? " and " : ", ")}
      {part}
    </Fragment>
  ));
}
