import type { ReactNode } from "react";
import { answerQuestion, continueTask, editMessage, sendMessage, withdrawMessage } from "@/app/actions";
import { read } from "@/app/api";
import { DataProvider } from "@/components/data/provider";
import { Shell } from "@/components/shell/shell";

export default async function DashboardLayout({ children }: { children: ReactNode }) {
  return (
    <DataProvider
      me={await read("me")}
      actions={{ sendMessage, editMessage, withdrawMessage, continueTask, answerQuestion }}
    >
      <Shell />
      {children}
    </DataProvider>
  );
}
