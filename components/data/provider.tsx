"use client";

import { QueryClientProvider } from "@tanstack/react-query";
import { createContext, use, useEffect, useLayoutEffect, useState, type ReactNode } from "react";
import type { Result } from "@/server/core/refusal";
import type { Me } from "@/server/core/team";
import { useCell } from "./cell";
import { Live } from "./live";
import type { BodyOf, ReplyOf, RequestLine } from "./requests";

type Action<Line extends RequestLine> = (taskId: string, body: BodyOf<Line>) => Promise<Result<ReplyOf<Line>>>;

/** The server actions, which the app passes in. */
type Actions = { sendMessage: Action<"POST /tasks/:id/messages">; continueTask: Action<"POST /tasks/:id/continue"> };

const DataContext = createContext<{ live: Live; actions: Actions } | null>(null);

export function DataProvider({ me, actions, children }: { me: Me; actions: Actions; children: ReactNode }) {
  const [data] = useState(() => ({ live: new Live(me), actions }));
  useEffect(() => data.live.connect(), [data]);
  useLayoutEffect(() => data.live.checkStorage(), [data]);
  const isCheckingStorage = useCell(data.live.isCheckingStorage, (checking) => checking);
  return (
    <DataContext value={data}>
      <QueryClientProvider client={data.live.queries}>{!isCheckingStorage && children}</QueryClientProvider>
    </DataContext>
  );
}

export function useData() {
  const data = use(DataContext);
  if (!data) throw new Error("This component needs a DataProvider above it.");
  return data;
}
