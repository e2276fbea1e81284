import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { DriverInfo, Setup } from "@/server/core/setup";
import { request } from "./http";
import { useCan } from "./me";
import { useProviderTests } from "./provider-tests";

export const useSetup = () =>
  useQuery({ queryKey: ["setup"], queryFn: ({ signal }) => request("GET /setup", { signal }), staleTime: 0 });

/** What to say of a driver's tasks. Undefined while that loads. */
export function useDriver(name: string): DriverInfo | undefined {
  const { data } = useQuery({
    queryKey: ["drivers"],
    queryFn: ({ signal }) => request("GET /drivers", { signal }),
    staleTime: Infinity,
  });
  return data?.find((driver) => driver.name === name);
}

export function useReloadSetup() {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: () => request("POST /setup/reload"),
    onSuccess: (setup) => void queries.setQueryData(["setup"], setup),
  });
}

/** The models that the providers suggest, and those that their tests have found. */
export function useModels({ providers, defaultModel }: Setup): string[] {
  const ready = providers.filter((provider) => provider.ready);
  const tests = useProviderTests(ready);
  const models = ready.flatMap(({ name, models: usual }, index) =>
    [...usual, ...(tests[index]?.data?.models ?? [])].map((id) => `${name}:${id}`),
  );
  return [...new Set([...(defaultModel ? [defaultModel] : []), ...models])];
}

/** Another server's news of a change can be lost, and an invitation expires with none, so open lists also reload this often. */
const RELOAD_MS = 30_000;

/** A list whose items can be revoked. Anyone has their own tokens, and owners alone have the other lists. */
export function useRevocable<Item>(
  name: "rules" | "tokens" | "people" | "invitations",
  load: (signal: AbortSignal) => Promise<{ items: Item[] }>,
) {
  const list = useQuery({
    enabled: useCan(name === "tokens" ? "viewer" : "owner"),
    queryKey: [name],
    queryFn: async ({ signal }) => (await load(signal)).items,
    staleTime: 0,
    refetchInterval: RELOAD_MS,
  });
  const revoke = useMutation({
    mutationFn: (id: string) => request(`DELETE /${name}/:id`, { params: { id } }),
    onSettled: () => list.refetch(),
  });
  return { list, revoke };
}

export const useRules = () => useRevocable("rules", (signal) => request("GET /rules", { signal }));

export const useSandbox = () =>
  useQuery({
    queryKey: ["sandbox"],
    queryFn: ({ signal }) => request("GET /sandbox", { signal }),
  });
