import { expect, test } from "vitest";
import { choicesOf, type Offer } from "./choices";
import { EMPTY_FORM, type FormValues } from "./form-values";

const provider = (name: string, ready: boolean) => ({ name, ready, models: [], source: "", keyVariable: null });

const agent = (name: string, external = false) => ({
  name,
  external,
  description: "",
  model: null,
  tools: [],
  source: "",
  isolated: false,
});

const OFFER: Offer = {
  defaultModel: "local:coder",
  providers: [provider("local", true), provider("keyless", false)],
  workspaces: [{ path: "/shop", agents: [agent("terminal", true), agent("general")] }],
};

const choose = (form: Partial<FormValues>, offer = OFFER) => choicesOf(offer, [], { ...EMPTY_FORM, ...form });

test("a model that no provider lists is kept while its provider is ready", () => {
  expect(choose({ model: "local:typed" })).toMatchObject({ model: "local:typed", gone: { model: "" } });
});

test.each(["removed:model", "keyless:model", "local:", "local"])("the model %s gives way to the default", (model) => {
  expect(choose({ model })).toMatchObject({ model: "local:coder", gone: { model } });
});

test("an agent and a workspace that have gone give way to the defaults, and are named", () => {
  expect(choose({ agent: "old", workspace: "/old" })).toMatchObject({
    agent: { name: "general" },
    workspace: { path: "/shop" },
    gone: { agent: "old", workspace: "/old" },
  });
});

test("with no model, an agent that brings its own is offered first", () => {
  const offer = { ...OFFER, defaultModel: null };
  expect(choose({}, offer)).toMatchObject({ agent: { name: "terminal" }, model: undefined });
  expect(choose({ model: "local:typed" }, offer)).toMatchObject({ agent: { name: "general" }, model: "local:typed" });
});
