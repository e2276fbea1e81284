"use client";

import { StartScreen } from "@/components/shell/start-screen";

/** The runs are a pane of the layout. On a phone, this address shows them in place of the page. */
export default function RunsPage() {
  return <StartScreen />;
}
