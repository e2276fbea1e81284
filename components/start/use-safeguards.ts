import { useEffect, useEffectEvent } from "react";
import { z } from "zod";
import { useBranches } from "@/components/data/merging";
import { useSandbox } from "@/components/data/setup";
import { StoredValue, useStored } from "@/components/data/stored";
import { Approvals } from "@/server/core/vocabulary";
import type { FormValues } from "./form-values";

const isOnFirstTry = (query: { isPending: boolean; failureCount: number }): boolean =>
  query.isPending && query.failureCount === 0;

const Containment = z.object({ hasNoRepository: z.boolean(), canContain: z.boolean() });

const storedContainment = new StoredValue(Containment, { hasNoRepository: false, canContain: true });

/** Until the server has answered, gives its last answer about the workspace, so that the form does not change as it loads. */
function useContainment(workspace: string, answer: z.infer<typeof Containment>, isLoading: boolean) {
  const [last, setLast] = useStored(`containment:${workspace}`, storedContainment);
  const remember = useEffectEvent(setLast);
  const { hasNoRepository, canContain } = answer;
  const answeredFor = isLoading ? null : workspace;
  useEffect(() => {
    if (answeredFor !== null) remember(() => ({ hasNoRepository, canContain }));
  }, [answeredFor, hasNoRepository, canContain]);
  return isLoading ? last : answer;
}

/**
 * Where a new task makes its changes, and what it asks about: what the person wants, less what the workspace or the
 * agent cannot give. Unasked, a task gets `auto` only where a checkout and the sandbox contain all that it does.
 */
export function useSafeguards(workspace: string, wanted: FormValues, agent?: { isolated: boolean; external: boolean }) {
  const branches = useBranches(workspace);
  const sandbox = useSandbox();
  const repository = branches.data;
  const isLoading = isOnFirstTry(branches) || isOnFirstTry(sandbox);
  const answer = {
    hasNoRepository: repository === null,
    canContain: Boolean(repository) && sandbox.data?.unavailableBecause === null,
  };
  const { hasNoRepository, canContain } = useContainment(workspace, answer, isLoading);
  const chosen = agent?.external ? undefined : Approvals.safeParse(wanted.approvals).data;
  const always = agent?.isolated ?? false;
  // A task that only reads has no use for a checkout, which would hide the uncommitted changes from it.
  const wantsCheckout = wanted.isolation ? wanted.isolation === "worktree" : canContain && chosen !== "read_only";
  const isolated = always || (wantsCheckout && !hasNoRepository);
  // Until the branches are known the choice stands, and the server checks it.
  const knowsBase = repository?.branches.includes(wanted.base) ?? !hasNoRepository;
  return {
    repository,
    hasNoRepository,
    /** The agent is defined as isolated. */
    always,
    isolated,
    base: isolated && knowsBase ? wanted.base : "",
    /** The branch that the person chose, if the repository no longer has it. */
    goneBase: isolated && !knowsBase ? wanted.base : "",
    /** Undefined for an external agent. */
    approvals: agent?.external ? undefined : (chosen ?? (isolated && canContain ? "auto" : "ask")),
    hasNoSandbox: Boolean(sandbox.data?.unavailableBecause),
    /** The defaults may still change. */
    isLoading,
  };
}

export type Safeguards = ReturnType<typeof useSafeguards>;
