import type { ComponentProps, ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { MENU_ITEM } from "@/components/ui/menu";
import type { Command } from "./registry";
import { useCommand } from "./use-command";

type Props = { command: Command; onRun: () => void; disabled?: boolean; children: ReactNode };

/** A button that also offers its action as a command, whenever it could be clicked. */
export function CommandButton({ command, onRun, ...props }: Props & Omit<ComponentProps<typeof Button>, "onClick">) {
  useCommand(command, () => onRun(), !props.disabled && !props.busy);
  return <Button {...props} onClick={() => onRun()} />;
}

/** The same for an item of a `Menu`. The menu need not be open. */
export function CommandMenuItem({ command, onRun, disabled, children }: Props) {
  useCommand(command, () => onRun(), !disabled);
  return (
    <button type="button" disabled={disabled} className={MENU_ITEM} onClick={() => onRun()}>
      {children}
    </button>
  );
}
