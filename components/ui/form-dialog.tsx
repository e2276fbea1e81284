import type { ReactNode } from "react";
import { Button } from "./button";
import { Dialog } from "./dialog";
import { Form } from "./form";
import { ErrorNote } from "./notice";

type Props = {
  title: string;
  /** The names of the button that submits, and of the one that leaves things as they are. */
  confirm: string;
  decline: string;
  busy: boolean;
  /** There is nothing to confirm. */
  disabled?: boolean;
  error: Error | null;
  /** It is given a function that reads a field by its name. */
  onSubmit: (value: (name: string) => string) => void;
  onClose: () => void;
  children: ReactNode;
};

/** A dialog that makes one request. */
export function FormDialog({ title, confirm, decline, busy, disabled, error, onSubmit, onClose, children }: Props) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form className="flex flex-col gap-3" onValues={onSubmit}>
        {children}
        <ErrorNote error={error} />
        <div className="flex flex-wrap justify-end gap-2">
          <Button size="form" onClick={onClose}>
            {decline}
          </Button>
          <Button size="form" look="primary" type="submit" busy={busy} disabled={disabled}>
            {confirm}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
