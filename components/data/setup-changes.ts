import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { SavedChange } from "@/server/core/setup-changes";
import { request } from "./http";
import { rememberTest } from "./provider-tests";
import type { BodyOf } from "./requests";

/** The requests that write `tiller.yaml` and `.env`. */
export const setupChanges = {
  saveKey: (name: string, body: BodyOf<"POST /providers/:name/key">) =>
    request("POST /providers/:name/key", { params: { name }, body }),
  removeKey: (name: string) => request("DELETE /providers/:name/key", { params: { name } }),
  addServer: (body: BodyOf<"POST /providers">) => request("POST /providers", { body }),
  changeServer: (name: string, body: BodyOf<"PATCH /providers/:name">) =>
    request("PATCH /providers/:name", { params: { name }, body }),
  removeProvider: (name: string) => request("DELETE /providers/:name", { params: { name } }),
  chooseDefaultModel: (model: string) => request("POST /default-model", { body: { model } }),
  addWorkspace: (body: BodyOf<"POST /workspaces">) => request("POST /workspaces", { body }),
  moveWorkspace: (path: string, newPath: string) => request("PATCH /workspaces", { body: { path, newPath } }),
  removeWorkspace: (path: string) => request("DELETE /workspaces", { body: { path } }),
  chooseDefaultWorkspace: (path: string) => request("POST /default-workspace", { body: { path } }),
};

/**
 * Makes one of `setupChanges`, for a dialog. The page takes the new settings only when the dialog closes, since they
 * may remove the part of the page that the dialog belongs to before its result has been read.
 */
export function useSetupChange() {
  const queries = useQueryClient();
  useEffect(() => () => void queries.invalidateQueries({ queryKey: ["setup"] }), [queries]);
  return useMutation({
    mutationFn: (send: () => Promise<SavedChange>) => send(),
    // The request may hold a key.
    gcTime: 0,
    onSuccess({ setup, test }) {
      const tested = setup.providers.find(({ name }) => name === test?.provider);
      if (test && tested) rememberTest(queries, tested, test);
    },
    // A refusal may be about settings that someone else has changed.
    onError: () => void queries.invalidateQueries({ queryKey: ["setup"] }),
  });
}
