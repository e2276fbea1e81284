import type { Auth } from "@/server/auth";
import type { Caller } from "@/server/auth/access";
import { accept, type Result } from "@/server/core/refusal";
import {
  DefaultModel,
  KnownWorkspace,
  MovedWorkspace,
  NewKey,
  NewServer,
  NewWorkspace,
  SavedChange,
  ChangedServer,
} from "@/server/core/setup-changes";
import type { Installation } from "@/server/installation";
import type { ConfigEditor, Present } from "@/server/setup/editor";
import type { Plan } from "@/server/setup/plan";
import * as providers from "@/server/setup/provider-plans";
import * as workspaces from "@/server/setup/workspace-plans";
import type { RouteAccess } from "./guard";
import { route } from "./route";

export type ConfigurationDeps = Pick<Auth, "audit"> & {
  installation: Installation;
  configEditor: ConfigEditor;
  dataFolder: string;
};

const OWNERS_BROWSER: RouteAccess<"configuration"> = ["owner", "configuration"];

const reply = SavedChange;

/** The requests that write `tiller.yaml` and `.env`. */
export function configurationRoutes({ installation, configEditor, dataFolder, audit }: ConfigurationDeps) {
  async function save({ person }: Caller, makePlan: (present: Present) => Result<Plan>): Promise<Result<SavedChange>> {
    const applied = await configEditor.apply(makePlan);
    if (applied.error) return applied;
    const { plan, notes, hasChanged, isKeyHidden } = applied.value;
    if (hasChanged) await audit.add(person, plan.audit.action, plan.audit.detail);
    const setup = installation.describe();
    // With the new key hidden, a test would be of another key.
    if (!plan.test || isKeyHidden) return accept({ setup, notes, test: null });
    const { provider, model } = plan.test;
    const listed = await installation.modelsOf(provider);
    const models = listed.error ? [] : listed.value.models;
    if (model && !listed.error && !models.includes(model))
      notes.push(`${provider} does not list a model named "${model}". Check its spelling.`);
    return accept({ setup, notes, test: { provider, models, error: listed.error?.message ?? null } });
  }

  return [
    route("POST /providers/:name/key", OWNERS_BROWSER, { body: NewKey, reply }, (call) =>
      save(call, (present) => providers.saveKey(present, call.param("name"), call.body)),
    ),
    route("DELETE /providers/:name/key", OWNERS_BROWSER, { reply }, (call) =>
      save(call, (present) => providers.removeKey(present, call.param("name"))),
    ),
    route("POST /providers", OWNERS_BROWSER, { body: NewServer, reply }, (call) =>
      save(call, (present) => providers.addServer(present, call.body)),
    ),
    route("PATCH /providers/:name", OWNERS_BROWSER, { body: ChangedServer, reply }, (call) =>
      save(call, (present) => providers.changeServer(present, call.param("name"), call.body)),
    ),
    route("DELETE /providers/:name", OWNERS_BROWSER, { reply }, (call) =>
      save(call, (present) => providers.removeProvider(present, call.param("name"))),
    ),
    route("POST /default-model", OWNERS_BROWSER, { body: DefaultModel, reply }, (call) =>
      save(call, (present) => providers.chooseDefaultModel(present, call.body.model)),
    ),
    route("POST /workspaces", OWNERS_BROWSER, { body: NewWorkspace, reply }, (call) =>
      save(call, (present) => workspaces.addWorkspace(present, dataFolder, call.body)),
    ),
    route("PATCH /workspaces", OWNERS_BROWSER, { body: MovedWorkspace, reply }, (call) =>
      save(call, (present) => workspaces.moveWorkspace(present, dataFolder, call.body.path, call.body.newPath)),
    ),
    route("DELETE /workspaces", OWNERS_BROWSER, { body: KnownWorkspace, reply }, (call) =>
      save(call, (present) => workspaces.removeWorkspace(present, call.body.path)),
    ),
    route("POST /default-workspace", OWNERS_BROWSER, { body: KnownWorkspace, reply }, (call) =>
      save(call, (present) => workspaces.chooseDefaultWorkspace(present, call.body.path)),
    ),
  ];
}
