import { allCommands, GROUPS } from "@/components/commands/registry";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Key } from "@/components/ui/keys";
import { keysOf } from "./keys-of";

export function KeySheet({ onClose }: { onClose: () => void }) {
  const commands = allCommands();
  return (
    <Dialog wide title="Keys" onClose={onClose}>
      <div className="gap-8 md:columns-2">
        {GROUPS.filter((group) => commands.some((command) => command.group === group)).map((group) => (
          <div key={group} className="break-inside-avoid pb-3">
            <h3 className="mb-1 text-meta font-medium text-muted">{group}</h3>
            {commands.map((command) => {
              const keys = command.group === group && keysOf(command);
              return (
                keys && (
                  <p key={command.label} className="flex items-center justify-between gap-3 py-0.5">
                    {command.label} <Key>{keys}</Key>
                  </p>
                )
              );
            })}
          </div>
        ))}
      </div>
      <div className="flex justify-end">
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  );
}
