"use client";

import { NoSuchPage } from "@/components/shell/no-such-page";

/** Keeps the panes around a mistyped address. Next’s own not-found page would be outside the layout. */
export default function UnknownPage() {
  return <NoSuchPage />;
}
