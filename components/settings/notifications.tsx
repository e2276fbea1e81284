import { useCan } from "@/components/data/me";
import { usePush, useTestNotification } from "@/components/data/notifications";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";

const STATES = {
  on: "On",
  off: "Off",
  unsupported: "Not available. It needs HTTPS or localhost, and on an iPhone, Tiller added to the home screen.",
};

export function Notifications({ webhooks }: { webhooks: string[] }) {
  const { state, toggle } = usePush();
  const test = useTestNotification();
  const testButton = useCan("owner") && (state === "on" || webhooks.length > 0) && (
    <Button look="quiet" className="-mr-2.5" disabled={test.isPending} onClick={() => test.mutate()}>
      Send a test
    </Button>
  );
  return (
    <Section title="Notifications" action={testButton} className="divide-y *:px-3 *:py-2">
      <div className="flex items-center justify-between gap-3">
        <p className="font-medium">
          In this browser <span className="block text-meta font-normal text-muted">{state && STATES[state]}</span>
        </p>
        {(state === "on" || state === "off") && (
          <Button disabled={toggle.isPending} onClick={() => toggle.mutate()}>
            Turn {state === "on" ? "off" : "on"}
          </Button>
        )}
      </div>
      <p className="font-medium">
        Webhooks{" "}
        <span className="block text-meta font-normal text-muted">
          {webhooks.join(", ") || "None. Add one for Slack or ntfy under “webhooks” in tiller.yaml."}
        </span>
      </p>
      <ErrorNote error={toggle.error ?? test.error} />
      <output className="block text-meta whitespace-pre-line text-muted">
        {test.data?.map(({ to, error }) => `${to}: ${error ?? "It took the test."}`).join("\n") ??
          "You are told when a task needs you, when one fails, and when a run ends."}
      </output>
    </Section>
  );
}
