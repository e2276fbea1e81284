import type { ReactNode } from "react";
import { useSetupChange } from "@/components/data/setup-changes";
import { FormDialog } from "@/components/ui/form-dialog";
import type { SavedChange } from "@/server/core/setup-changes";
import { OutcomeDialog } from "./outcome-dialog";

type Props = {
  title: string;
  confirm: string;
  /** Makes the request. It is given a function that reads a field by its name. */
  send: (value: (name: string) => string) => Promise<SavedChange>;
  /** Given for a change to a provider. It is called before the form is shown again, after a failed test. */
  onCorrect?: (saved: SavedChange) => void;
  onClose: () => void;
  children: ReactNode;
};

/** A form that changes the configuration, followed by the outcome if there is anything to say of that. */
export function ChangeDialog({ title, confirm, send, onCorrect, onClose, children }: Props) {
  const { mutate, reset, data: saved, error, isPending } = useSetupChange();
  const isWorthShowing = ({ notes, test }: SavedChange) => notes.length > 0 || Boolean(onCorrect ? test : test?.error);
  if (saved && isWorthShowing(saved)) {
    const correct = () => {
      onCorrect?.(saved);
      reset();
    };
    return <OutcomeDialog saved={saved} offersModels={Boolean(onCorrect)} onCorrect={correct} onClose={onClose} />;
  }
  return (
    <FormDialog
      title={title}
      confirm={confirm}
      decline="Cancel"
      busy={isPending}
      error={error}
      onSubmit={(value) => mutate(() => send(value), { onSuccess: (done) => isWorthShowing(done) || onClose() })}
      onClose={onClose}
    >
      {children}
    </FormDialog>
  );
}

/** A few words under a field. */
export const Help = ({ children }: { children: ReactNode }) => (
  <p className="-mt-1.5 text-meta wrap-anywhere text-muted">{children}</p>
);
