import { useCan } from "@/components/data/me";
import { TaskLists } from "@/components/home/task-lists";
import { WithSetup } from "@/components/settings/with-setup";
import { FirstSteps, needsFirstSteps } from "@/components/setup/first-steps";
import { SpendSummary } from "@/components/spend/spend-summary";
import { Demo } from "@/components/start/demo";
import { ScriptExample } from "@/components/start/script-example";
import { StartForm } from "@/components/start/start-form";
import { Skeleton } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import type { Setup } from "@/server/core/setup";
import { useFirstRun } from "./use-first-run";

type Props = { setup: Setup; focusPrompt: boolean };

/** What fills the centre while no task is open: the box that starts a task, what to review, what works, and spend. */
export function HomeScreen({ focusPrompt }: { focusPrompt: boolean }) {
  return <WithSetup>{(setup) => <Home setup={setup} focusPrompt={focusPrompt} />}</WithSetup>;
}

/** The box has the same place before and after the first task, so that it keeps the focus when someone else starts that. */
function Home({ setup, focusPrompt }: Props) {
  const firstRun = useFirstRun();
  const operates = useCan("operator");
  if (firstRun === undefined) return <Skeleton label="Loading" />;
  if (firstRun && !operates)
    return <Page title="No tasks yet" lead="You are a viewer, so you can watch the team’s runs as they happen." />;
  return (
    <div className="grow overflow-y-auto md:[scrollbar-gutter:stable]">
      <div className="@container mx-auto flex max-w-240 flex-col gap-4 px-5 pt-4 pb-8 max-md:px-3">
        {firstRun ? (
          <header className="md:pt-6">
            <h1 className="text-title font-semibold tracking-tight">No tasks yet</h1>
            <p className="mt-1 text-body text-secondary">
              Start an agent, then watch it work, steer it mid-run and answer when it needs you.
            </p>
          </header>
        ) : (
          <h1 className="sr-only">Home</h1>
        )}
        {operates && <StartForm setup={setup} focusPrompt={focusPrompt} />}
        {operates && (firstRun || needsFirstSteps(setup)) && <FirstSteps setup={setup} />}
        {firstRun ? (
          <>
            <Demo title="Or look around first" />
            <ScriptExample />
          </>
        ) : (
          <TaskLists>
            <SpendSummary />
          </TaskLists>
        )}
      </div>
    </div>
  );
}
