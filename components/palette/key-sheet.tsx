import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Key, modKey } from "@/components/ui/keys";
import { COMMANDS, keyName } from "./commands";

export function KeySheet({ onClose }: { onClose: () => void }) {
  const mod = modKey();
  /** The keys that a text box or a card handles itself. */
  const local: Record<string, [string, string][]> = {
    Anywhere: [
      ["Search, even while typing", `${mod}K`],
      ["Leave a text box", "Esc"],
      ["These keys", "?"],
    ],
    "Needs you": [
      ["Pick a question’s choice", "1 – 9"],
      ["Reach its buttons. No key approves by itself", "Tab"],
    ],
    "In the composer": [
      ["Send for the next step", "↵"],
      ["Send after this turn", `${mod}↵`],
      ["Send now", `${mod}⇧↵`],
      ["New line", "⇧↵"],
      ["Edit the last queued message", "↑"],
    ],
  };
  return (
    <Dialog wide title="Keys" onClose={onClose}>
      <div className="gap-8 md:columns-2">
        {Object.keys({ ...COMMANDS, ...local }).map((group) => (
          <div key={group} className="break-inside-avoid pb-3">
            <h3 className="mb-1 text-meta font-medium text-muted">{group}</h3>
            {[
              ...(COMMANDS[group] ?? []).flatMap(({ name, key }) => (key ? [[name, keyName(key)] as const] : [])),
              ...(local[group] ?? []),
            ].map(([name, key]) => (
              <p key={name} className="flex items-center justify-between gap-3 py-0.5">
                {name} <Key>{key}</Key>
              </p>
            ))}
          </div>
        ))}
      </div>
      <div className="flex justify-end">
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  );
}
