import { useCan } from "@/components/data/me";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";
import { useDialog } from "./dialogs";
import { ModelButtons } from "./model-buttons";
import { ProviderRow } from "./provider-row";

/** The section of Settings for providers and the default model. */
export function Models({ setup }: { setup: Setup }) {
  const [dialog, open] = useDialog(setup);
  const owns = useCan("owner");
  return (
    <Section title="Models" className="divide-y">
      <p className="px-3 py-2 wrap-anywhere text-secondary">
        Default model: <span className="font-medium text-primary">{setup.defaultModel ?? "none yet"}</span>
      </p>
      <ul className="divide-y">
        {setup.providers.map((provider) => (
          <ProviderRow key={provider.name} provider={provider} open={open} />
        ))}
      </ul>
      <div className="flex flex-col gap-2 px-3 py-2.5">
        {owns && <ModelButtons setup={setup} open={open} />}
        <p className="text-meta text-muted">
          {!owns && "Only an owner can change these. "}Keys stay on this server and are never shown here.
        </p>
      </div>
      {dialog}
    </Section>
  );
}
