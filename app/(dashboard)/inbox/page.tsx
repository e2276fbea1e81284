"use client";

import { StartScreen } from "@/components/shell/start-screen";

/** The inbox is a pane of the layout. On a screen too narrow for all panes, this address shows it in place of the page. */
export default function InboxPage() {
  return <StartScreen />;
}
