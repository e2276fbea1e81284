"use client";

import { useEffect, useState } from "react";
import { isSignedIn, signIn } from "@/components/data/commands";
import { Button } from "@/components/ui/button";
import { Logo } from "@/components/ui/logo";
import { ErrorNote } from "@/components/ui/notice";

/** Takes a token, or a whole link. The token is in the link's fragment, which browsers never send or log. */
async function enter(tokenOrLink: string): Promise<void> {
  await signIn(tokenOrLink.replace(/^https?:\S*#/, ""));
  const next = URL.parse(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  location.replace(next?.origin === location.origin ? next.href : "/");
}

export function SignIn() {
  const [token, setToken] = useState("");
  const [error, setError] = useState<Error>();

  useEffect(() => {
    const followLink = () => {
      const linked = location.hash.slice(1);
      if (!linked) return;
      history.replaceState(null, "", location.pathname + location.search);
      // A browser that is signed in already has no need of a fresh link.
      enter(linked).catch(async (refusal: Error) => ((await isSignedIn()) ? location.replace("/") : setError(refusal)));
    };
    followLink();
    addEventListener("hashchange", followLink);
    return () => removeEventListener("hashchange", followLink);
  }, []);

  return (
    <main className="flex min-h-dvh bg-side p-4">
      <form
        className="m-auto flex w-full max-w-sm flex-col gap-3 rounded-lg border bg-card p-6"
        onSubmit={(event) => {
          event.preventDefault();
          enter(token).catch(setError);
        }}
      >
        <title>Sign in to Tiller</title>
        <Logo />
        <h1 className="mt-2 text-title font-semibold tracking-tight">Sign in</h1>
        <p className="text-secondary">
          Open the link that Tiller printed when it started, or paste it here. The value of{" "}
          <code className="text-code">TILLER_TOKEN</code> works too.
        </p>
        <input
          aria-label="Link or token"
          type="password"
          required
          value={token}
          onChange={(event) => setToken(event.target.value)}
          className="field"
        />
        <ErrorNote error={error} />
        <Button type="submit" look="primary" size="form">
          Sign in
        </Button>
      </form>
    </main>
  );
}
