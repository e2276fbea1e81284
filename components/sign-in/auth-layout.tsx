import type { ReactNode } from "react";
import { Logo } from "@/components/ui/logo";

/** A page for someone who is not signed in. */
export function AuthLayout({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="flex min-h-dvh bg-side p-4">
      <div className="m-auto flex w-full max-w-sm flex-col gap-3 rounded-lg border bg-card p-6 [&_form]:flex [&_form]:flex-col [&_form]:gap-3">
        <title>{`${title} · Tiller`}</title>
        <Logo />
        <h1 className="mt-2 text-title font-semibold tracking-tight">{title}</h1>
        {children}
      </div>
    </main>
  );
}
