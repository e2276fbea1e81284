"use client";

import { StartScreen } from "@/components/shell/start-screen";

export default function NewTaskPage() {
  return <StartScreen focusPrompt />;
}
