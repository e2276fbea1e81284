import { useMutation, useQuery } from "@tanstack/react-query";
import { request } from "./http";

const OUTPUT_POLL_MS = 1000;

/** What a background process has printed lately. It is fetched again and again while it is on screen. */
export const useProcessOutput = (id: string, processId: number) =>
  useQuery({
    queryKey: ["process output", id, processId],
    queryFn: ({ signal }) =>
      request("GET /tasks/:id/processes/:processId/output", { params: { id, processId }, signal }),
    refetchInterval: OUTPUT_POLL_MS,
    gcTime: 0,
  });

export const useStopProcess = (id: string, processId: number) =>
  useMutation({
    mutationFn: () => request("POST /tasks/:id/processes/:processId/stop", { params: { id, processId } }),
  });
