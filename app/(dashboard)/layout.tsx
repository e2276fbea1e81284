import type { ReactNode } from "react";
import { continueTask, sendMessage } from "@/app/actions";
import { read } from "@/app/api";
import { DataProvider } from "@/components/data/provider";
import { Shell } from "@/components/shell/shell";

/** The address of each page in this folder that has no [parameter]. A (group) folder is no part of an address. */
const SCREENS = Object.keys(import.meta.glob("./**/page.tsx"))
  .filter((file) => !file.includes("["))
  .map((file) => file.slice(".".length, -"/page.tsx".length).replaceAll(/\/\(.*?\)/g, "") || "/");

/** What stays alive while the pages change: the socket, the query cache, the side panes and the recent tasks. */
export default async function DashboardLayout({ children }: { children: ReactNode }) {
  return (
    <DataProvider me={await read("GET /me")} actions={{ sendMessage, continueTask }}>
      <Shell screens={SCREENS}>{children}</Shell>
    </DataProvider>
  );
}
