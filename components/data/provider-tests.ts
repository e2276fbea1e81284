import { queryOptions, useQueries, useQuery, useQueryClient, type QueryClient } from "@tanstack/react-query";
import type { Provider } from "@/server/core/setup";
import { asError, request } from "./http";

/** The models that a provider listed, or why it listed none. */
export type ProviderTest = { models: string[]; error: string | null };

/** A test belongs to one address and key. It runs only when it is asked for. */
const testOf = ({ name, revision }: Provider) =>
  queryOptions({
    queryKey: ["provider-test", name, revision],
    queryFn: (): Promise<ProviderTest> =>
      request("POST /providers/:name/check", { params: { name } }).then(
        ({ models }) => ({ models, error: null }),
        (error: unknown) => ({ models: [], error: asError(error).message }),
      ),
    enabled: false,
  });

export const rememberTest = (queries: QueryClient, provider: Provider, test: ProviderTest): void =>
  void queries.setQueryData(testOf(provider).queryKey, test);

/** The latest test of a provider as it is set up now, and the way to run another. */
export function useProviderTest(provider: Provider) {
  const queries = useQueryClient();
  const { data, dataUpdatedAt, isFetching, refetch } = useQuery(testOf(provider));
  async function run(): Promise<void> {
    // The files may have been edited since the page loaded, and the result must be kept for what was tested.
    await queries.invalidateQueries({ queryKey: ["setup"] });
    const now = queries.getQueryData<{ providers: Provider[] }>(["setup"])?.providers;
    const present = now?.find(({ name }) => name === provider.name);
    await (present ? queries.fetchQuery({ ...testOf(present), staleTime: 0 }) : refetch());
  }
  return { test: data, testedAt: new Date(dataUpdatedAt).toISOString(), isRunning: isFetching, run };
}

/** The latest test of each provider. Those for which `runs` is true are tested now, unless they have been. */
export const useProviderTests = (providers: Provider[], runs: (provider: Provider) => boolean = () => false) =>
  useQueries({ queries: providers.map((provider) => ({ ...testOf(provider), enabled: runs(provider) })) });
