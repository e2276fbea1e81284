import { skipToken, useMutation, useQueries, useQuery, useQueryClient } from "@tanstack/react-query";
import type { SavedRule } from "@/server/core/permissions";
import type { Setup } from "@/server/core/setup";
import type { Page } from "@/server/core/views";
import { get, post, request } from "./http";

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

export const useRules = () =>
  useQuery({
    queryKey: ["rules"],
    queryFn: async ({ signal }) => (await get<Page<SavedRule>>("/rules", signal)).items,
    staleTime: 0,
  });

export function useRevokeRule() {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (id: string) => request("DELETE", `/rules/${id}`),
    onSettled: () => queries.invalidateQueries({ queryKey: ["rules"] }),
  });
}

export const useSandbox = () =>
  useQuery({
    queryKey: ["sandbox"],
    queryFn: ({ signal }) => get<{ unavailableBecause: string | null }>("/sandbox", signal),
  });
