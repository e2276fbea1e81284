import { Cpu, KeyRound, Server } from "lucide-react";
import { Button } from "@/components/ui/button";
import type { Setup } from "@/server/core/setup";
import { DefaultModelDialog } from "./default-model-dialog";
import type { OpenDialog } from "./dialogs";
import { KeyDialog } from "./key-dialog";
import { ServerDialog } from "./server-dialog";

/** The owner's ways to get a model. */
export function ModelButtons({ setup, open }: { setup: Setup; open: OpenDialog }) {
  return (
    <div className="flex flex-wrap gap-2">
      <Button onClick={() => open((props) => <KeyDialog {...props} />)}>
        <KeyRound /> Paste a key
      </Button>
      <Button onClick={() => open((props) => <ServerDialog {...props} />)}>
        <Server /> Add a local server
      </Button>
      {setup.providers.some(({ ready }) => ready) && (
        <Button onClick={() => open((props) => <DefaultModelDialog {...props} />)}>
          <Cpu /> Choose the default model
        </Button>
      )}
    </div>
  );
}
