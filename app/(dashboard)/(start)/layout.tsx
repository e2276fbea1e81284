"use client";

import { useSelectedLayoutSegment } from "next/navigation";
import type { ReactNode } from "react";
import { StartScreen } from "@/components/shell/start-screen";

/** Each page in this folder shows the start screen. It is drawn here, so that its form stays mounted from one to the next. */
export default function StartLayout({ children }: { children: ReactNode }) {
  return (
    <>
      <StartScreen focusPrompt={useSelectedLayoutSegment() === "new"} />
      {children}
    </>
  );
}
