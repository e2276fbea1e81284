import { Info } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { withInvisiblesShown } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";

export function Note({ children }: { children: ReactNode }) {
  return (
    <p className="flex gap-1.5 text-meta wrap-anywhere text-secondary">
      <Info className="mt-px max-md:mt-0.5" /> {children}
    </p>
  );
}

/** Says that the task has no model to run on. Once a start has been refused, the refusal says it instead. */
export function NoModelNote({ model, error }: { model: string | undefined; error: Error | null }) {
  return (
    <div className="flex flex-wrap gap-x-2 gap-y-1">
      <ErrorNote error={error} />
      {!error && <Note>{model ? `The provider of ${model} is not set up.` : "No model is set up yet."}</Note>}
      <Link href="/settings" className="text-meta font-medium text-accent underline">
        Set up a model
      </Link>
    </div>
  );
}

/** Remembered choices that the server no longer offers. Each is empty if it is still offered. */
export type Gone = { workspace: string; agent: string; model: string; base: string };

export function GoneNote({ gone: { base, ...others }, onDismiss }: { gone: Gone; onDismiss: () => void }) {
  const names = Object.entries({ ...others, branch: base }).flatMap(([kind, name]) =>
    name ? `the ${kind} ${withInvisiblesShown(name)}` : [],
  );
  if (names.length === 0) return null;
  return (
    <Note>
      You chose {new Intl.ListFormat("en").format(names)}, which {names.length > 1 ? "are" : "is"} not available here
      now. The task starts with what is shown instead.
      <Button look="quiet" size="small" className="-my-1 ml-auto" onClick={onDismiss}>
        Dismiss
      </Button>
    </Note>
  );
}
