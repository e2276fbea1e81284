import { useBranches } from "@/components/data/merging";
import { useSandbox } from "@/components/data/setup";
import { Approvals } from "@/server/core/vocabulary";

/** What a person has chosen in the form. An empty field leaves the choice to Tiller. */
export type Wanted = { isolation: string; base: string; approvals: string };

const isOnFirstTry = (query: { isPending: boolean; failureCount: number }): boolean =>
  query.isPending && query.failureCount === 0;

/**
 * Where a new task makes its changes, and what it asks about: what the person wants, less what the workspace or the
 * agent cannot give. Unasked, a task gets `auto` only where a checkout and the sandbox contain all that it does.
 */
export function useSafeguards(workspace: string, wanted: Wanted, agent?: { isolated: boolean; external: boolean }) {
  const branches = useBranches(workspace);
  const sandbox = useSandbox();
  const repository = branches.data;
  const hasNoRepository = repository === null;
  const canContain = Boolean(repository) && sandbox.data?.unavailableBecause === null;
  const chosen = agent?.external ? undefined : Approvals.safeParse(wanted.approvals).data;
  const always = agent?.isolated ?? false;
  // A task that only reads has no use for a checkout, which would hide the uncommitted changes from it.
  const wantsCheckout = wanted.isolation ? wanted.isolation === "worktree" : canContain && chosen !== "read_only";
  const isolated = always || (wantsCheckout && !hasNoRepository);
  // Until the branches are known the choice stands, and the server checks it.
  const knowsBase = repository?.branches.includes(wanted.base) ?? !hasNoRepository;
  return {
    repository,
    /** The agent is defined as isolated. */
    always,
    isolated,
    base: isolated && knowsBase ? wanted.base : "",
    /** Undefined for an external agent. */
    approvals: agent?.external ? undefined : (chosen ?? (isolated && canContain ? "auto" : "ask")),
    hasNoSandbox: Boolean(sandbox.data?.unavailableBecause),
    /** The defaults may still change. */
    isLoading: isOnFirstTry(branches) || isOnFirstTry(sandbox),
  };
}

export type Safeguards = ReturnType<typeof useSafeguards>;
