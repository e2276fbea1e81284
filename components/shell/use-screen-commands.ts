import { useRouter } from "next/navigation";
import { defineCommand } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { usePins } from "@/components/data/pins";

const NEW_TASK = defineCommand({ group: "Anywhere", label: "New task", keys: ["c"] });
const SETTINGS = defineCommand({ group: "Anywhere", label: "Settings", keys: [","] });
const ACCOUNT = defineCommand({ group: "Anywhere", label: "Account" });
const SPEND = defineCommand({ group: "Anywhere", label: "Spend" });
const PINNED = defineCommand({ group: "Anywhere", label: "Show the pinned tasks", keys: ["v"] });

/** The commands that go to a screen. */
export function useScreenCommands(): void {
  const router = useRouter();
  const { pins } = usePins();
  useCommand(NEW_TASK, () => router.push("/new"));
  useCommand(SETTINGS, () => router.push("/settings"));
  useCommand(ACCOUNT, () => router.push("/account"));
  useCommand(SPEND, () => router.push("/spend"));
  useCommand(PINNED, () => router.push("/pinned"), pins.length > 0);
}
