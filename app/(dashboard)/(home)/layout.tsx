"use client";

import { useSelectedLayoutSegment } from "next/navigation";
import type { ReactNode } from "react";
import { HomeScreen } from "@/components/shell/home-screen";

/** Each page in this folder shows the home screen. It is drawn here, so that its form stays mounted from one to the next. */
export default function HomeLayout({ children }: { children: ReactNode }) {
  return (
    <>
      <HomeScreen focusPrompt={useSelectedLayoutSegment() === "new"} />
      {children}
    </>
  );
}
