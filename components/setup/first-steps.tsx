import { Check } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useCan } from "@/components/data/me";
import { useProviderTests } from "@/components/data/provider-tests";
import { Caution } from "@/components/ui/caution";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";
import { count } from "@/server/core/text";
import { useDialog } from "./dialogs";
import { ModelButtons } from "./model-buttons";
import { ProviderRow } from "./provider-row";
import { defaultProviderOf } from "./providers";
import { AddFolderButton } from "./workspaces";

/** Whether a task would have no model, or would work in Tiller's own folder for want of another. */
export const needsFirstSteps = (setup: Setup): boolean =>
  !defaultProviderOf(setup) || (setup.defaultWorkspace.isTillersOwn && setup.workspaces.length === 1);

/** Leads a newcomer to a model and to a folder of their own. */
export function FirstSteps({ setup }: { setup: Setup }) {
  const [dialog, open] = useDialog(setup);
  const owns = useCan("owner");
  const { providers, defaultModel, defaultWorkspace, workspaces, problems } = setup;
  const ready = providers.filter((provider) => provider.ready);
  const provider = defaultProviderOf(setup);
  const [defaultTest] = useProviderTests(provider ? [provider] : []);
  const folder = workspaces[0]?.path;
  const broken = problems.filter((problem) => problem.broken).length;
  const unread = problems.find(({ file }) => file !== setup.configFile && file === `${folder}/tiller.yaml`);
  return (
    <Section title="First steps" className="divide-y">
      {broken > 0 && (
        <Link href="/settings" className="block bg-red-tint px-3 py-2 text-meta text-red underline">
          {count(broken, "file")} could not be loaded. Settings says why.
        </Link>
      )}
      <ol className="divide-y">
        <Step number={1} title="A model" isDone={provider !== undefined && !defaultTest?.data?.error}>
          <p className="text-secondary">
            {provider ? (
              <>
                Tasks use <Value>{defaultModel}</Value>.
              </>
            ) : ready.length > 0 ? (
              "No default model is ready yet."
            ) : (
              "Agents need a key from a provider such as Anthropic, OpenAI or Google, or a model server of your own."
            )}
          </p>
          {ready.length > 0 && (
            <ul className="divide-y rounded-md border">
              {ready.map((each) => (
                <ProviderRow key={each.name} provider={each} open={open} />
              ))}
            </ul>
          )}
          {owns && <ModelButtons setup={setup} open={open} />}
        </Step>
        <Step number={2} title="Your folder" isDone={defaultWorkspace.source !== "none" || workspaces.length > 1}>
          <p className="text-secondary">
            Tasks work in <Value>{folder}</Value>
            {defaultWorkspace.isTillersOwn
              ? ", which is Tiller’s own folder"
              : defaultWorkspace.source === "none" && ", where Tiller was started"}
            {workspaces.length > 1 && ", unless you pick another workspace above"}.
          </p>
          {unread && (
            <Caution>
              {unread.file}: {unread.text}
            </Caution>
          )}
          {owns && <AddFolderButton open={open} />}
        </Step>
      </ol>
      {!owns && (
        <p className="px-3 py-2.5 text-meta text-muted">
          Only an owner of this server can add a model or a folder. Ask one of them.
        </p>
      )}
      {dialog}
    </Section>
  );
}

const Value = ({ children }: { children: ReactNode }) => <span className="font-medium text-primary">{children}</span>;

function Step({
  number,
  title,
  isDone,
  children,
}: {
  number: number;
  title: string;
  isDone: boolean;
  children: ReactNode;
}) {
  return (
    <li className="flex gap-2.5 p-3">
      <span
        aria-hidden
        className={`grid size-5 shrink-0 place-items-center rounded-full text-badge font-semibold ${isDone ? "bg-accent-solid text-white" : "bg-chip text-secondary"}`}
      >
        {isDone ? <Check /> : number}
      </span>
      <div className="flex min-w-0 grow flex-col gap-2 wrap-anywhere">
        <h3 className="-mb-1.5 font-semibold">
          {title}
          {isDone && <span className="sr-only">, done</span>}
        </h3>
        {children}
      </div>
    </li>
  );
}
