import type { ReactNode } from "react";
import { Page } from "@/components/ui/page";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";
import { Demo } from "./demo";
import { ScriptExample } from "./script-example";
import { StartForm } from "./start-form";

export function StartPage({
  setup,
  firstRun,
  focusPrompt,
  found,
}: {
  setup: Setup;
  focusPrompt: boolean;
  firstRun: boolean;
  found: ReactNode;
}) {
  return (
    <Page
      title={firstRun ? "No tasks yet" : "New task"}
      lead="Start an agent, then watch it work, steer it mid-run and answer when it needs you."
    >
      <div className="grid gap-8 @4xl:grid-cols-[600fr_424fr]">
        <Section title="Start a task">
          <StartForm setup={setup} focusPrompt={focusPrompt} />
        </Section>
        {found}
        <Demo />
        <ScriptExample />
      </div>
    </Page>
  );
}
