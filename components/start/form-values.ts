import { z } from "zod";
import { StoredValue, useStored } from "@/components/data/stored";

const field = z.string().default("");

/** What a person has typed or chosen in the start form. An empty field leaves the choice to Tiller. */
const FormValues = z.object({
  prompt: field,
  agent: field,
  workspace: field,
  model: field,
  maxCostUsd: field,
  maxSteps: field,
  maxTokens: field,
  maxSeconds: field,
  priority: field,
  isolation: field,
  base: field,
  approvals: field,
  audience: field,
  schema: field,
});
export type FormValues = z.infer<typeof FormValues>;

export type ChangeForm = (fields: Partial<FormValues>) => void;

export const EMPTY_FORM = FormValues.parse({});

/** What stays filled in for the next task. If more has been typed since `prompt` was sent, that stays with every option. */
export function keptAfterStart(form: FormValues, prompt: string): FormValues {
  const typedSince = form.prompt.startsWith(prompt) ? form.prompt.slice(prompt.length).trimStart() : form.prompt;
  if (typedSince) return { ...form, prompt: typedSince };
  const { agent, workspace, model, maxCostUsd, isolation, approvals } = form;
  return { ...EMPTY_FORM, agent, workspace, model, maxCostUsd, isolation, approvals };
}

const storedForm = new StoredValue(FormValues, EMPTY_FORM);

export const useFormValues = () => useStored("new-task", storedForm);
