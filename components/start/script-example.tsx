import { Code } from "@/components/ui/code";
import { Section } from "@/components/ui/section";

export function ScriptExample() {
  return (
    <Section title="Steer from a script" className="flex flex-col gap-3 p-5">
      <p className="text-secondary">
        Set <code className="text-code">TILLER_TOKEN</code>, and all of this is an HTTP API.
      </p>
      <Code className="rounded-md border">{`curl ${location.host}/api/tasks/ID/messages \\
  -H "Authorization: Bearer $TILLER_TOKEN" \\
  -d '{"text": "Only look in packages/api."}'`}</Code>
    </Section>
  );
}
