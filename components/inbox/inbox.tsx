import { memo, useState } from "react";
import { useStored } from "@/components/data/stored";
import { Key } from "@/components/ui/keys";
import { Notice, Skeleton } from "@/components/ui/notice";
import { Card, ParentCard } from "./card";
import { useItems } from "./use-items";

export const Inbox = memo(function Inbox() {
  const [hovered, setHovered] = useState(false);
  const [typed, setTyped] = useStored<Record<string, string>>("answers", {});
  const items = useItems(hovered, typed);
  const waiting = items?.mine.filter((item) => item.open).length ?? 0;
  const type = (id: string, text: string) =>
    setTyped(({ [id]: _, ...others }) => (text ? { ...others, [id]: text } : others));

  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-2 border-b px-4">
        <h2 className="font-semibold">Needs you</h2>
        {waiting > 0 && (
          <span className="rounded-sm bg-amber-tint px-1.5 py-0.5 text-badge font-semibold text-amber">{waiting}</span>
        )}
        {waiting > 1 && <span className="ml-auto text-meta text-muted">Oldest first</span>}
      </div>
      <div
        className="flex grow flex-col gap-2 overflow-y-auto p-3"
        onPointerMove={(event) => setHovered(event.pointerType === "mouse")}
        onPointerLeave={() => setHovered(false)}
      >
        {!items && <Skeleton label="Loading questions" />}
        {items?.mine.map((item) => {
          const { id } = item.question;
          return <Card key={id} item={item} typed={typed[id] ?? ""} onType={(text) => type(id, text)} />;
        })}
        {items && items.parents.length > 0 && (
          <h3 className="mt-2 px-1 text-meta font-medium text-secondary">
            Asked of a parent agent <span className="font-normal text-muted">{items.parents.length}</span>
          </h3>
        )}
        {items?.parents.map((item) => (
          <ParentCard key={item.question.id} item={item} />
        ))}
        {items && items.mine.length + items.parents.length === 0 && (
          <Notice title="Nothing needs you">Questions and approvals from every run arrive here.</Notice>
        )}
      </div>
      <p className="flex shrink-0 items-center gap-1.5 px-4 py-2.5 text-meta text-muted *:not-first:ml-2 max-md:hidden">
        <Key>N</Key> Next item <Key>O</Key> Open its task <Key>?</Key> All keys
      </p>
    </>
  );
});
