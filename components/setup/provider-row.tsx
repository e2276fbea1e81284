import { CircleCheck, CircleMinus, CircleX } from "lucide-react";
import { useCan } from "@/components/data/me";
import { useProviderTest } from "@/components/data/provider-tests";
import { setupChanges } from "@/components/data/setup-changes";
import { Button } from "@/components/ui/button";
import { clockTime } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import type { Provider } from "@/server/core/setup";
import { count } from "@/server/core/text";
import { ChangeDialog } from "./change-dialog";
import { DialogMenu, type DialogItems, type OpenDialog } from "./dialogs";
import { KeyDialog } from "./key-dialog";
import { titleOf } from "./providers";
import { ServerDialog } from "./server-dialog";

type Props = { provider: Provider; open: OpenDialog };

function describe({ ready, address, keyFrom, keyVariable }: Provider): string {
  if (!ready) return "No key";
  const host = URL.parse(address)?.host ?? "";
  if (!keyFrom) return host;
  return `${host} · ${keyFrom === "file" ? "key saved" : `key from ${keyVariable} in the environment`}`;
}

/** A provider, with its latest test and what can be done to it. */
export function ProviderRow({ provider, open }: Props) {
  const { name, ready } = provider;
  const { test, testedAt, isRunning, run } = useProviderTest(provider);
  const operates = useCan("operator");
  const owns = useCan("owner");
  const title = titleOf(name);
  // The time is given, since a server can stop at any moment after its test.
  const connected = test && !test.error && `Connected at ${clockTime(testedAt)}, ${count(test.models.length, "model")}`;
  return (
    <li className="grid min-h-9 grid-cols-[auto_minmax(0,1fr)_auto] items-center gap-x-2 pr-1 pl-3">
      {test?.error ? (
        <CircleX className="text-red" />
      ) : ready ? (
        <CircleCheck className="text-accent" />
      ) : (
        <CircleMinus className="text-muted" />
      )}
      <p className="flex flex-wrap items-baseline gap-x-2 py-1.5 wrap-anywhere">
        <span className="min-w-22 font-medium">{title}</span>
        <output className="text-meta text-muted">
          {describe(provider)}
          {isRunning ? " · Testing…" : connected && ` · ${connected}`}
        </output>
      </p>
      <div className="flex gap-1.5">
        {ready && operates && (
          <Button look="link" aria-label={`Test ${title}`} busy={isRunning} onClick={() => void run()}>
            Test
          </Button>
        )}
        {!ready && owns && (
          <Button
            look="link"
            aria-label={`Add a key for ${title}`}
            onClick={() => open((props) => <KeyDialog {...props} name={name} />)}
          >
            Add a key
          </Button>
        )}
        {owns && (ready || provider.isDeclared) && (
          <DialogMenu label={`More for ${title}`} items={menuItemsOf(provider)} open={open} />
        )}
      </div>
      {test?.error && <ErrorNote error={new Error(test.error)} className="col-span-full pr-2 pb-2 [&>svg]:invisible" />}
    </li>
  );
}

function menuItemsOf(provider: Provider): DialogItems {
  const { name, ready, isServer, isDeclared, keyFrom } = provider;
  const title = titleOf(name);
  return {
    "Change address or key…": isServer && ((props) => <ServerDialog {...props} name={name} />),
    "Replace the key…": !isServer && ready && ((props) => <KeyDialog {...props} name={name} />),
    "Remove the key…":
      keyFrom === "file" &&
      (({ setup, onClose }) => (
        <ChangeDialog
          title={`Remove the key of ${title}?`}
          confirm="Remove the key"
          send={() => setupChanges.removeKey(name)}
          onClose={onClose}
        >
          <p className="wrap-anywhere text-secondary">
            It is deleted from {setup.envFile}. A task that needs it fails at its next request.
          </p>
        </ChangeDialog>
      )),
    "Remove…":
      isDeclared &&
      (({ setup, onClose }) => (
        <ChangeDialog
          title={`Remove ${title}?`}
          confirm="Remove"
          send={() => setupChanges.removeProvider(name)}
          onClose={onClose}
        >
          <p className="wrap-anywhere text-secondary">
            Its entry is deleted from {setup.configFile}. A task on one of its models fails at its next request.
            {setup.defaultModel?.startsWith(`${name}:`) && " The default model is one of them."}
          </p>
        </ChangeDialog>
      )),
  };
}
