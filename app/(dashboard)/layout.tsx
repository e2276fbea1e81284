import type { ReactNode } from "react";
import { answerQuestion, continueTask, editMessage, sendMessage, withdrawMessage } from "@/app/actions";
import { DataProvider } from "@/components/data/provider";
import { Shell } from "@/components/shell/shell";

export default function DashboardLayout({ children }: { children: ReactNode }) {
  return (
    <DataProvider actions={{ sendMessage, editMessage, withdrawMessage, continueTask, answerQuestion }}>
      <Shell />
      {children}
    </DataProvider>
  );
}
