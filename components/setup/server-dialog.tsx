import { useState } from "react";
import { setupChanges } from "@/components/data/setup-changes";
import { Caution } from "@/components/ui/caution";
import { Input } from "@/components/ui/form";
import type { Provider, Setup } from "@/server/core/setup";
import { ChangeDialog, Help } from "./change-dialog";
import { KeyInput } from "./key-dialog";

function freeName(providers: Provider[], number = 1): string {
  const name = number === 1 ? "local" : `local-${number}`;
  return providers.some((provider) => provider.name === name) ? freeName(providers, number + 1) : name;
}

/** Adds an OpenAI-compatible server, or changes the one that is named. */
export function ServerDialog(props: { setup: Setup; name?: string; onClose: () => void }) {
  // A server whose test fails has been added all the same, so a correction changes it.
  const [added, setAdded] = useState<Provider>();
  const server = added ?? props.setup.providers.find(({ name }) => name === props.name);
  const [address, setAddress] = useState(server?.address ?? "");
  const moves = address.trim() !== server?.address;
  function send(value: (name: string) => string) {
    const fields = { key: value("key") || undefined, contextWindow: value("window") ? Number(value("window")) : null };
    return server
      ? setupChanges.changeServer(server.name, {
          ...fields,
          shownAddress: server.address,
          address: moves ? address : undefined,
        })
      : setupChanges.addServer({ ...fields, address, name: value("name") });
  }
  return (
    <ChangeDialog
      title={server ? `Change ${server.name}` : "Add a local model server"}
      confirm="Save and test"
      send={send}
      onCorrect={({ setup, test }) => {
        const saved = setup.providers.find(({ name }) => name === test?.provider);
        setAdded(saved);
        setAddress(saved?.address ?? address);
      }}
      onClose={props.onClose}
    >
      <Input
        label="Address"
        name="address"
        placeholder="http://127.0.0.1:8080/v1"
        inputMode="url"
        autoCapitalize="none"
        spellCheck={false}
        value={address}
        onChange={({ target }) => setAddress(target.value)}
      />
      <Help>
        Any OpenAI-compatible server, as Tiller’s machine reaches it. Ollama’s usual port is 11434, LM Studio’s 1234,
        llama.cpp’s 8080 and vLLM’s 8000.
      </Help>
      <div className="grid gap-3 md:grid-cols-2">
        {!server && (
          <Input
            label="Name"
            name="name"
            maxLength={32}
            autoComplete="off"
            defaultValue={freeName(props.setup.providers)}
          />
        )}
        <Input
          label="Context window, in tokens"
          name="window"
          type="number"
          min={1000}
          required={false}
          placeholder="Optional"
          defaultValue={server?.contextWindow ?? ""}
        />
      </div>
      <KeyInput
        label="Key, if it needs one"
        required={false}
        placeholder={server?.keyFrom && !moves ? "Keep the present key" : undefined}
      />
      {server?.keyFrom && moves && (
        <Caution>Its present key is not sent to a new address. Paste one if the new address needs it.</Caution>
      )}
    </ChangeDialog>
  );
}
