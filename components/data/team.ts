import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import type { AuditEntry } from "@/server/core/audit";
import type { Page } from "@/server/core/shapes";
import type {
  Invitation,
  Viewer,
  MadeLink,
  Me,
  Member,
  NewInvitation,
  PasswordChange,
  Profile,
} from "@/server/core/team";
import { useCell } from "./cell";
import { get, post, request } from "./http";
import { useMe } from "./me";
import { useData } from "./provider";
import { useRevocable } from "./setup";
import { startOidc } from "./sign-in";

export function useAccount() {
  const { live } = useData();
  return {
    profile: useMutation({
      mutationFn: async (profile: Profile) => live.me.set(await request<Me>("PATCH", "/me", profile)),
    }),
    password: useMutation({
      mutationFn: (change: PasswordChange) => post("/me/password", change),
      onSuccess: () => live.reloadMe(),
    }),
    link: useMutation({ mutationFn: () => startOidc("/me/oidc") }),
  };
}

export function usePeople() {
  const { list, revoke: remove } = useRevocable<Member>("people");
  const setRole = useMutation({
    mutationFn: ({ id, role }: Pick<Member, "id" | "role">) => request("PATCH", `/people/${id}`, { role }),
    onSettled: () => list.refetch(),
  });
  const reset = useMutation({ mutationFn: (id: string) => post<MadeLink>(`/people/${id}/reset-link`) });
  return { list, remove, setRole, reset };
}

export function useInvitations() {
  const invitations = useRevocable<Invitation>("invitations");
  const create = useMutation({
    mutationFn: (invitation: NewInvitation) => post<MadeLink>("/invitations", invitation),
    onSuccess: () => invitations.list.refetch(),
  });
  return { ...invitations, create };
}

export const useAudit = () =>
  useInfiniteQuery({
    queryKey: ["audit"],
    queryFn: ({ pageParam, signal }) => get<Page<AuditEntry>>(`/audit?cursor=${pageParam}`, signal),
    initialPageParam: "0",
    getNextPageParam: ({ next }) => next,
    staleTime: 0,
    gcTime: 0,
  });

/** The other people who have a task on their screen. Asking counts as looking. */
export function useViewers(taskId: string): Viewer[] {
  const { live } = useData();
  const me = useMe();
  useEffect(() => live.watch(taskId), [live, taskId]);
  return useCell(live.viewers, (viewers) => viewers.get(taskId))?.filter(({ id }) => id !== me.id) ?? [];
}
