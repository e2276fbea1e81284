import type { ReactNode } from "react";
import { continueTask, sendMessage } from "@/app/actions";
import { read } from "@/app/api";
import { DataProvider } from "@/components/data/provider";
import { Shell } from "@/components/shell/shell";

export default async function DashboardLayout({ children }: { children: ReactNode }) {
  return (
    <DataProvider me={await read("GET /me")} actions={{ sendMessage, continueTask }}>
      <Shell />
      {children}
    </DataProvider>
  );
}
