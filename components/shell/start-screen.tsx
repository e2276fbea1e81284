import { useCan } from "@/components/data/me";
import { WithSetup } from "@/components/settings/with-setup";
import { FirstSteps } from "@/components/setup/first-steps";
import { Demo } from "@/components/start/demo";
import { ScriptExample } from "@/components/start/script-example";
import { StartForm } from "@/components/start/start-form";
import { Skeleton } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";
import { useFirstRun } from "./use-first-run";

/** The ways to start a task, which fill the centre while nothing else is open. */
export function StartScreen({ focusPrompt }: { focusPrompt: boolean }) {
  return <WithSetup>{(setup) => <WaysToStart setup={setup} focusPrompt={focusPrompt} />}</WithSetup>;
}

function WaysToStart({ setup, focusPrompt }: { setup: Setup; focusPrompt: boolean }) {
  const firstRun = useFirstRun();
  const operates = useCan("operator");
  if (firstRun === undefined) return <Skeleton label="Loading" />;
  if (!operates)
    return (
      <Page
        title={firstRun ? "No tasks yet" : "Pick a task"}
        lead="You are a viewer, so you can watch the team’s runs as they happen."
      />
    );
  return (
    <Page
      title={firstRun ? "No tasks yet" : "New task"}
      lead="Start an agent, then watch it work, steer it mid-run and answer when it needs you."
    >
      <div className="grid gap-8 @4xl:grid-cols-[600fr_424fr]">
        <Section title="Start a task">
          <StartForm setup={setup} focusPrompt={focusPrompt} />
        </Section>
        <FirstSteps setup={setup} />
        <Demo />
        <ScriptExample />
      </div>
    </Page>
  );
}
