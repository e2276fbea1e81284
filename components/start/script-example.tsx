import Link from "next/link";
import { Code } from "@/components/ui/code";
import { Section } from "@/components/ui/section";

export function ScriptExample() {
  return (
    <Section title="Steer from a script" className="flex flex-col gap-3 p-5">
      <p className="text-secondary">
        All of this is an HTTP API too.{" "}
        <Link href="/settings" className="text-accent underline">
          Make a token
        </Link>{" "}
        to use it.
      </p>
      <Code className="rounded-md border">{`curl ${location.host}/api/tasks/ID/messages \\
  -H "Authorization: Bearer $TILLER_TOKEN" \\
  -d '{"text": "Only look in packages/api."}'`}</Code>
    </Section>
  );
}
