import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { FormDialog } from "./form-dialog";

type Props = {
  title: string;
  confirm: string;
  decline: string;
  /** The dialog closes when this succeeds, and shows its error when it fails. */
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  /** What will happen. */
  children: ReactNode;
};

/** Asks before something that is hard to take back. The focus starts on the button that declines. */
export function Confirmation({ onConfirm, children, ...dialog }: Props) {
  const acting = useMutation({ mutationFn: onConfirm });
  return (
    <FormDialog
      busy={acting.isPending}
      error={acting.error}
      onSubmit={() => acting.mutate(undefined, { onSuccess: dialog.onClose })}
      {...dialog}
    >
      <p className="wrap-anywhere text-secondary">{children}</p>
    </FormDialog>
  );
}
