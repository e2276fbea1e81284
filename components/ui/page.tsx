import type { ReactNode } from "react";

/** A scrolling page in the centre pane. */
export function Page({ title, lead, children }: { title: string; lead: string; children?: ReactNode }) {
  return (
    <div className="@container grow overflow-y-auto">
      <div className="mx-auto max-w-274 px-5 py-6 max-md:px-3 @4xl:py-14">
        <h1 className="text-title font-semibold tracking-tight">{title}</h1>
        <p className="mt-1 mb-8 text-body wrap-anywhere text-secondary">{lead}</p>
        {children}
      </div>
    </div>
  );
}
