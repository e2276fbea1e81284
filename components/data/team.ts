import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Member, NewInvitation, NewToken, PasswordChange, Profile, Viewer } from "@/server/core/team";
import { useCell } from "./cell";
import { request } from "./http";
import { useMe } from "./me";
import { useData } from "./provider";
import { useRevocable } from "./setup";

export function useAccount() {
  const { live } = useData();
  return {
    profile: useMutation({
      mutationFn: async (profile: Profile) => live.me.set(await request("PATCH /me", { body: profile })),
    }),
    password: useMutation({
      mutationFn: (change: PasswordChange) => request("POST /me/password", { body: change }),
      onSuccess: () => live.reloadMe(),
    }),
    link: useMutation({ mutationFn: async () => location.assign((await request("POST /me/oidc")).url) }),
  };
}

export function usePeople() {
  const { list, revoke: remove } = useRevocable("people", (signal) => request("GET /people", { signal }));
  const setRole = useMutation({
    mutationFn: ({ id, role }: Pick<Member, "id" | "role">) =>
      request("PATCH /people/:id", { params: { id }, body: { role } }),
    onSettled: () => list.refetch(),
  });
  const reset = useMutation({ mutationFn: (id: string) => request("POST /people/:id/reset-link", { params: { id } }) });
  return { list, remove, setRole, reset };
}

export function useInvitations() {
  const invitations = useRevocable("invitations", (signal) => request("GET /invitations", { signal }));
  const create = useMutation({
    mutationFn: (invitation: NewInvitation) => request("POST /invitations", { body: invitation }),
    onSuccess: () => invitations.list.refetch(),
  });
  return { ...invitations, create };
}

export function useTokens() {
  const tokens = useRevocable("tokens", (signal) => request("GET /tokens", { signal }));
  const create = useMutation({
    mutationFn: (body: NewToken) => request("POST /tokens", { body }),
    onSuccess: () => tokens.list.refetch(),
  });
  return { ...tokens, create };
}

export const useAudit = () =>
  useInfiniteQuery({
    queryKey: ["audit"],
    queryFn: ({ pageParam, signal }) => request("GET /audit", { query: { cursor: pageParam }, signal }),
    initialPageParam: "0",
    getNextPageParam: ({ next }) => next,
    staleTime: 0,
    gcTime: 0,
  });

/** The other people who have a task on their screen. To call this makes the caller one of its viewers. */
export function useViewers(taskId: string): Viewer[] {
  const { live } = useData();
  const me = useMe();
  useEffect(() => live.watch(taskId), [live, taskId]);
  return useCell(live.viewers, (viewers) => viewers.get(taskId))?.filter(({ id }) => id !== me.id) ?? [];
}
