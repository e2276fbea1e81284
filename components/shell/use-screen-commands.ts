import { useRouter } from "next/navigation";
import { useLayoutEffect } from "react";
import { allowOperatorCommands, defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { useCan } from "@/components/data/me";
import { usePins } from "@/components/data/pins";

const NEW_TASK = defineCommand({ group: "Anywhere", label: "New task", keys: ["c"], forOperators: true });
const HOME = defineCommand({ group: "Anywhere", label: "Home", keys: ["h"] });
const SETTINGS = defineCommand({ group: "Anywhere", label: "Settings", keys: [","] });
const ACCOUNT = defineCommand({ group: "Anywhere", label: "Account" });
const SPEND = defineCommand({ group: "Anywhere", label: "Spend" });
const PINNED = defineCommand({ group: "Anywhere", label: "Show the pinned tasks", keys: ["v"] });

/** The commands that go to a screen. */
export function useScreenCommands(): void {
  const router = useRouter();
  const { pins } = usePins();
  const operates = useCan("operator");
  useLayoutEffect(() => allowOperatorCommands(operates), [operates]);
  useCommand(HOME, () => router.push("/"));
  useCommand(NEW_TASK, () => router.push("/new"));
  useCommand(SETTINGS, () => router.push("/settings"));
  useCommand(ACCOUNT, () => router.push("/account"));
  useCommand(SPEND, () => router.push("/spend"));
  useCommand(PINNED, () => router.push("/pinned"), pins.length > 0);
}
