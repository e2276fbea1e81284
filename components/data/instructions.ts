import { useQuery } from "@tanstack/react-query";
import { request } from "./http";

const REFRESH_MS = 1000;

/** The instruction files and skills that were found for a task. It is fetched again while the task's log grows. */
export const useInstructionFiles = ({ id, seq }: { id: string; seq: number }) =>
  useQuery({
    queryKey: ["instructions", id],
    queryFn: async ({ signal }) => ({
      ...(await request("GET /tasks/:id/instructions", { params: { id }, signal })),
      seq,
    }),
    refetchInterval: ({ state }) => state.data?.seq !== seq && REFRESH_MS,
    gcTime: 0,
  });
