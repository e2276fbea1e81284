import { SlidersHorizontal } from "lucide-react";
import { useState, type ReactNode } from "react";
import { CommandButton } from "@/components/commands/command-button";
import type { Command } from "@/components/commands/registry";
import { isLive } from "@/components/data/board";
import { useCan } from "@/components/data/me";
import { MODE_ICONS } from "@/components/ui/approval-words";
import { APPROVAL_MODES } from "@/server/core/approvals";
import type { TaskSummary } from "@/server/core/shapes";
import { AgentOptionsDialog } from "./agent-options-dialog";
import { ApprovalsDialog } from "./approvals-dialog";
import { CHANGE_AGENT_OPTIONS, CHANGE_APPROVALS } from "./commands";

/** Shows how much a task does without asking, and opens the way to change that. An external agent has its own modes. */
export function ModeButton({ task }: { task: TaskSummary }) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  const canChange = useCan("operator") && (isLive(task) || task.can.resume);
  const onOpen = canChange ? () => setOpen(true) : undefined;

  if (!task.external) {
    const Icon = MODE_ICONS[task.approvals];
    const { label } = APPROVAL_MODES[task.approvals];
    return (
      <>
        <Setting name="Approvals" value={label} icon={<Icon />} command={CHANGE_APPROVALS} onOpen={onOpen} />
        {open && <ApprovalsDialog task={task} onClose={close} />}
      </>
    );
  }
  const shown = task.agentOptions.find(({ kind }) => kind === "mode") ?? task.agentOptions[0];
  if (!shown) return null;
  const isPending = task.agentOptions.some(({ pending }) => pending !== null);
  const waits = isLive(task) ? ", changing…" : ", with a change to come";
  return (
    <>
      <Setting
        name={shown.name}
        value={shown.valueName + (isPending ? waits : "")}
        icon={<SlidersHorizontal />}
        command={CHANGE_AGENT_OPTIONS}
        onOpen={onOpen}
      />
      {open && <AgentOptionsDialog task={task} onClose={close} />}
    </>
  );
}

type SettingProps = { name: string; value: string; icon: ReactNode; command: Command; onOpen?: () => void };

function Setting({ name, value, icon, command, onOpen }: SettingProps) {
  const title = `${name}: ${value}`;
  const content = (
    <>
      {icon}
      <span className="sr-only">{name}: </span>
      <span data-value className="max-w-44 truncate max-md:max-w-20 md:@max-xl:sr-only">
        {value}
      </span>
    </>
  );
  return onOpen ? (
    <CommandButton
      look="quiet"
      className="-mx-1.5 min-w-0 shrink! px-1.5!"
      title={title}
      command={command}
      onRun={onOpen}
    >
      {content}
    </CommandButton>
  ) : (
    <span title={title} className="flex shrink-0 items-center gap-1.5 text-meta text-muted">
      {content}
    </span>
  );
}
