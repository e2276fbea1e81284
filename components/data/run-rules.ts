import { useMutation } from "@tanstack/react-query";
import { request } from "./http";

export const useRevokeRunRule = (id: string) =>
  useMutation({
    mutationFn: (rule: string) => request("POST /tasks/:id/revoke-rule", { params: { id }, body: { rule } }),
  });
