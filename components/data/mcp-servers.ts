import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import { AuthorizationAnswer, MCP_RETURN_PATH } from "@/server/core/mcp-sign-ins";
import { request } from "./http";

const SIGN_INS = { queryKey: ["mcp-sign-ins"] };

export const useMcpSignIns = (enabled: boolean) =>
  useQuery({
    ...SIGN_INS,
    enabled,
    queryFn: async ({ signal }) => (await request("GET /mcp-sign-ins", { signal })).items,
    staleTime: 0,
  });

/** What an owner can do to an MCP server. Each can change its sign-in's state, and only the latest has a result. */
export function useMcpAction(name: string) {
  const queries = useQueryClient();
  const params = { name };
  return useMutation({
    async mutationFn(action: "test" | "signIn" | "signOut"): Promise<{ tools?: string[] }> {
      if (action === "test") return request("POST /mcp-servers/:name/check", { params });
      if (action === "signOut") await request("DELETE /mcp-servers/:name/sign-in", { params });
      else location.assign((await request("POST /mcp-servers/:name/sign-in", { params })).url);
      return {};
    },
    onSettled: () => queries.invalidateQueries(SIGN_INS),
  });
}

/** Finishes a sign-in, if an authorization server has just sent the browser back to this page. */
export function useMcpReturn() {
  const queries = useQueryClient();
  const finish = useMutation({
    mutationFn: (body: AuthorizationAnswer) => request("POST /mcp-sign-ins", { body }),
    async onSettled() {
      // A first load that is still under way may have read the state from before.
      await queries.cancelQueries(SIGN_INS);
      await queries.invalidateQueries(SIGN_INS);
    },
  });
  const { mutate } = finish;
  useEffect(() => {
    const answer = AuthorizationAnswer.safeParse(Object.fromEntries(new URLSearchParams(location.search))).data;
    if (!answer || location.pathname !== MCP_RETURN_PATH) return;
    history.replaceState(null, "", MCP_RETURN_PATH);
    mutate(answer);
  }, [mutate]);
  return finish;
}
