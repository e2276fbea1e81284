import { useState, type ReactNode } from "react";
import { Menu, MENU_ITEM } from "@/components/ui/menu";
import type { Setup } from "@/server/core/setup";

type RenderDialog = (props: { setup: Setup; onClose: () => void }) => ReactNode;

export type OpenDialog = (render: RenderDialog) => void;

/** The one open dialog of a section, which is given the latest settings, and the way to open one. */
export function useDialog(setup: Setup): [dialog: ReactNode, open: OpenDialog] {
  const [render, setRender] = useState<RenderDialog>();
  return [render?.({ setup, onClose: () => setRender(undefined) }), (next) => setRender(() => next)];
}

export type DialogItems = Record<string, RenderDialog | false>;

/** A menu whose items each open a dialog. An item that is false is left out. */
export function DialogMenu({ label, items, open }: { label: string; items: DialogItems; open: OpenDialog }) {
  return (
    <Menu label={label}>
      {Object.entries(items).map(
        ([words, render]) =>
          render && (
            <button key={words} type="button" className={MENU_ITEM} onClick={() => open(render)}>
              {words}
            </button>
          ),
      )}
    </Menu>
  );
}
