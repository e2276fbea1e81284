"use client";

import { StartScreen } from "@/components/shell/start-screen";

/** On a phone, the layout shows the inbox in place of this page, once there are tasks. */
export default function HomePage() {
  return <StartScreen />;
}
