"use client";

import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";

export default function ErrorPage({ error }: { error: Error }) {
  return (
    <main className="flex h-dvh">
      <Notice title="The dashboard hit a fault" action={<Button onClick={() => location.reload()}>Reload</Button>}>
        Your tasks are not affected. {error.message}
      </Notice>
    </main>
  );
}
