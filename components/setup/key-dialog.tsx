import { useState } from "react";
import { setupChanges } from "@/components/data/setup-changes";
import { Caution } from "@/components/ui/caution";
import { Field } from "@/components/ui/field";
import { Input } from "@/components/ui/form";
import { Select } from "@/components/ui/select";
import type { Setup } from "@/server/core/setup";
import { ChangeDialog, Help } from "./change-dialog";
import { titleOf } from "./providers";

/** A browser neither fills this field with a password that it has saved, nor shows what is pasted. */
export const KeyInput = (props: { label: string; required: boolean; placeholder?: string }) => (
  <Input name="key" type="password" autoComplete="one-time-code" spellCheck={false} {...props} />
);

/** Takes a key for a hosted provider: the one that is named, or one that the owner picks. */
export function KeyDialog({ setup, name, onClose }: { setup: Setup; name?: string; onClose: () => void }) {
  const all = [...setup.providers, ...setup.otherProviders];
  const hosted = all.filter(({ isServer }) => !isServer);
  const [picked, setPicked] = useState(name ?? hosted[0]?.name);
  const provider = all.find((each) => each.name === picked);
  if (!provider) return null;
  const { address, keyFrom, keyVariable } = provider;
  return (
    <ChangeDialog
      title={name ? `Paste a key for ${titleOf(name)}` : "Paste a key"}
      confirm="Save and test"
      send={(value) => setupChanges.saveKey(provider.name, { key: value("key"), shownAddress: address })}
      onCorrect={() => setPicked(provider.name)}
      onClose={onClose}
    >
      {!name && (
        <Field label="Provider">
          {(id) => (
            <Select id={id} value={picked} onChange={({ target }) => setPicked(target.value)}>
              {hosted.map((each) => (
                <option key={each.name} value={each.name}>
                  {titleOf(each.name)}
                </option>
              ))}
            </Select>
          )}
        </Field>
      )}
      <KeyInput label="API key" required />
      <Help>
        It is sent only to <b className="font-medium text-primary">{address}</b>. It is saved in {setup.envFile}
        {keyFrom === "file" && " in place of the present key"}, and is never shown again.
      </Help>
      {keyFrom === "environment" && (
        <Caution>
          The server’s environment sets {keyVariable}, which comes before a key that is saved under that name.
        </Caution>
      )}
    </ChangeDialog>
  );
}
