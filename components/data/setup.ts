import { skipToken, useMutation, useQueries, useQuery, useQueryClient } from "@tanstack/react-query";
import type { ApiToken, Setup } from "@/server/core/setup";
import type { Page, SavedRule } from "@/server/core/shapes";
import { get, post, request } from "./http";
import { useCan } from "./me";

export const useSetup = () =>
  useQuery({ queryKey: ["setup"], queryFn: ({ signal }) => get<Setup>("/setup", signal), staleTime: 0 });

export function useReloadSetup() {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: () => post<Setup>("/setup/reload"),
    onSuccess: (setup) => void queries.setQueryData(["setup"], setup),
  });
}

/** Asks a provider for its models, which `useModels` then suggests. */
export function useProviderCheck(name: string) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: async () => (await post<{ models: string[] }>(`/providers/${name}/check`)).models,
    onSuccess: (models) => void queries.setQueryData(["models", name], models),
  });
}

export function useModels({ providers, defaultModel }: Setup): string[] {
  const ready = providers.filter((provider) => provider.ready);
  const checked = useQueries({
    queries: ready.map(({ name }) => ({ queryKey: ["models", name], queryFn: skipToken })),
  });
  const models = ready.flatMap(({ name, models: usual }, index) =>
    [...usual, ...((checked[index]?.data ?? []) as string[])].map((id) => `${name}:${id}`),
  );
  return [...new Set([...(defaultModel ? [defaultModel] : []), ...models])];
}

/** A list that owners alone have, whose items can be revoked. */
export function useRevocable<T>(name: "rules" | "tokens" | "people" | "invitations") {
  const list = useQuery({
    enabled: useCan("owner"),
    queryKey: [name],
    queryFn: async ({ signal }) => (await get<Page<T>>(`/${name}`, signal)).items,
    staleTime: 0,
  });
  const revoke = useMutation({
    mutationFn: (id: string) => request("DELETE", `/${name}/${id}`),
    onSettled: () => list.refetch(),
  });
  return { list, revoke };
}

export const useRules = () => useRevocable<SavedRule>("rules");

export function useTokens() {
  const tokens = useRevocable<ApiToken>("tokens");
  const create = useMutation({
    mutationFn: (token: Pick<ApiToken, "name" | "scope">) => post<{ id: string; token: string }>("/tokens", token),
    onSuccess: () => tokens.list.refetch(),
  });
  return { ...tokens, create };
}

export const useMcpCheck = (name: string) =>
  useMutation({ mutationFn: async () => (await post<{ tools: string[] }>(`/mcp-servers/${name}/check`)).tools });

export const useSandbox = () =>
  useQuery({
    queryKey: ["sandbox"],
    queryFn: ({ signal }) => get<{ unavailableBecause: string | null }>("/sandbox", signal),
  });
