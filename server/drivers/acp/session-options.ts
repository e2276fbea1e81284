import { setTimeout as sleep } from "node:timers/promises";
import { RequestError } from "@agentclientprotocol/sdk";
import { nameOfValue, type AgentOption, type OptionChoice } from "@/server/core/agent-options";
import { observed, type DriverCommand } from "@/server/core/commands";
import type { TaskPort } from "@/server/core/ports";
import { headline } from "@/server/core/text";
import { AgentError, type Connection } from "./connection";
import { Modes } from "./modes";
import { fromConfigOptions, fromOlderFields, requestToSet, type Offered } from "./offered-options";
import type { AgentQuirks } from "./profiles";
import { SessionReply, type Update } from "./wire";

const CONFIRM_SECONDS = 30;

const ESCAPES_RULES =
  "Deny rules cover only what the agent asks about, and it may then ask less. acp.mode in tiller.yaml can set such a mode.";

type Deps = {
  task: TaskPort;
  connection: Connection;
  sessionId: string;
  v2: boolean;
  quirks: AgentQuirks;
  mask: (text: string) => string;
  /** Whether any rule denies commands or edits. */
  hasDenyRules: () => boolean;
  /** Runs work in turn with all else that the agent's output causes. */
  inOrder: (work: () => Promise<void>) => Promise<void>;
};

type Choice = Pick<OptionChoice, "id" | "value">;

/** Follows one session's model, mode and other options, and puts people's choices to the agent. */
export class SessionOptions {
  /** A change is with the agent. */
  busy = false;
  /** The latest permission was given "always", which may be an offer to change its mode. */
  mayWiden = false;
  private offered: Offered[] = [];
  private readonly older: Offered[];
  private readonly modes: Modes;
  /** Each option's value as the agent was set up, which for its mode is the configured one. */
  private readonly initial = new Map<string, string>();
  /** The mode that the configuration or a person last put it in. It may not ask less by its own choice. */
  private grantedMode = "";
  private hasStarted = false;
  /** Whether there were deny rules when the options were last recorded, and the step in which that was last checked. */
  private rulesSeen = { exist: false, step: 0 };

  constructor(
    opened: SessionReply,
    private readonly deps: Deps,
  ) {
    this.older = fromOlderFields(opened);
    this.modes = new Modes(deps.quirks.askingMode ?? deps.quirks.startsAskingIn);
    this.take(fromConfigOptions(opened.configOptions ?? []));
  }

  /** Sets the configured mode, and then what people have chosen. A resumed session starts in the agent's defaults. */
  async start(configuredMode: string | undefined): Promise<void> {
    const { task, v2, quirks, inOrder } = this.deps;
    const mode = configuredMode ?? quirks.askingMode;
    if (mode) await this.set(this.mode ?? { id: "mode", setBy: v2 ? "id" : "session/set_mode" }, mode);
    this.grantedMode = mode ?? this.mode?.value ?? "";
    if (this.mode) this.initial.set(this.mode.id, this.grantedMode);

    // The model comes first, since it decides which values the others have.
    const isModel = ({ id }: Choice) => Number(this.find(id)?.kind === "model");
    const choices = (task.state.external?.chosen ?? []).toSorted((a, b) => isModel(b) - isModel(a));
    const warnings: string[] = [];
    for (const choice of choices) warnings.push(...(await this.put(choice)));
    await inOrder(() => {
      this.hasStarted = true;
      return this.record(choices, warnings);
    });
  }

  /** Begins the next change that is due, if there is one. */
  advance(): void {
    if (this.busy || !this.hasStarted) return;
    const choice = this.deps.task.state.external?.chosen?.find(({ pending }) => pending);
    const { mode } = this;
    if (choice) this.change([choice], () => this.put(choice));
    else if (mode && this.modes.asksLess(mode.value, this.grantedMode))
      this.change([], () => this.putBack(mode, this.grantedMode, "It had chosen that itself, and only a person may."));
    else if (mode && this.escapesRules(mode, this.grantedMode))
      this.change([], () => this.putBack(mode, this.initial.get(mode.id) ?? "", ESCAPES_RULES));
    else if (this.haveRulesChanged()) this.change([], async () => []);
  }

  /** Takes a change that the agent has made by itself. */
  async noteUpdate(update: Extract<Update, { sessionUpdate: "config_option_update" | "current_mode_update" }>) {
    const before = this.mode?.value;
    if (update.sessionUpdate === "config_option_update") {
      if (update.configOptions) this.take(fromConfigOptions(update.configOptions));
    } else if (this.mode) this.mode.value = update.currentModeId.slice(0, 200);
    if (this.mayWiden && this.mode && this.mode.value !== before) {
      this.mayWiden = false;
      this.grantedMode = this.mode.value;
    }
    if (this.hasStarted) await this.record([], []);
  }

  /** The rules decide which values are unavailable. */
  private haveRulesChanged(): boolean {
    const { step } = this.deps.task.state;
    if (step === this.rulesSeen.step) return false;
    this.rulesSeen.step = step;
    return this.deps.hasDenyRules() !== this.rulesSeen.exist;
  }

  private get mode(): Offered | undefined {
    return this.offered.find(({ kind }) => kind === "mode");
  }

  private find(id: string): Offered | undefined {
    return this.offered.find((option) => option.id === id);
  }

  private take(options: Offered[]): void {
    this.offered = [...options, ...this.older.filter(({ kind }) => !options.some((option) => option.kind === kind))];
    for (const { id, value } of this.offered) if (!this.initial.has(id)) this.initial.set(id, value);
  }

  private widens({ id, kind, isHarmless }: Offered, value: string): boolean {
    const initial = this.initial.get(id) ?? "";
    return kind === "mode" ? this.modes.mayAskLess(value, initial) : !isHarmless && value !== initial;
  }

  private escapesRules(option: Offered, value: string): boolean {
    return this.widens(option, value) && this.deps.hasDenyRules();
  }

  /** `work` gives the warnings for people. If it rejects, the task fails. */
  private change(answered: Choice[], work: () => Promise<string[]>): void {
    this.busy = true;
    const working = work();
    const finish = () =>
      this.deps.inOrder(async () => {
        this.busy = false;
        await this.record(answered, await working);
      });
    working.then(finish, finish);
  }

  /** Puts a person's choice to the agent. It gives a warning if the agent does not take it. */
  private async put({ id, value }: Choice): Promise<string[]> {
    const option = this.find(id);
    if (!option) return [`The agent no longer has the option ${id}.`];
    const warn = (why: string) => [`${option.name} was not set to ${nameOfValue(option, value)}. ${why}`];
    if (this.escapesRules(option, value)) return warn(ESCAPES_RULES);
    try {
      if (option.value !== value) await this.set(option, value);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      return warn(`The agent’s answer: ${headline(error.message, 300)}`);
    }
    if (option.kind === "mode") this.grantedMode = value;
    const now = this.find(id)?.value ?? value;
    return now === value ? [] : warn(`The agent has ${nameOfValue(option, now)} instead.`);
  }

  private async putBack(mode: Offered, value: string, why: string): Promise<string[]> {
    const left = nameOfValue(mode, mode.value);
    const isRefused = await this.set(mode, value).then(
      () => this.modes.asksLess(this.mode?.value ?? value, value),
      () => true,
    );
    if (isRefused) throw new AgentError(`would not leave the mode ${left}. ${why}`);
    this.grantedMode = value;
    return [`Tiller put the agent back in ${nameOfValue(mode, value)}, from ${left}. ${why}`];
  }

  /** Rejects with a `RequestError` if the agent refuses, or does not answer. A late answer still counts. */
  private async set(option: Pick<Offered, "id" | "setBy">, value: string): Promise<void> {
    const { connection, sessionId, inOrder } = this.deps;
    const before = this.find(option.id)?.value;
    const [method, params] = requestToSet(option, value);
    const confirmed = connection.request(method, { sessionId, ...params }).then((reply) =>
      inOrder(async () => {
        const { configOptions } = SessionReply.parse(reply);
        const known = this.find(option.id);
        if (configOptions) this.take(fromConfigOptions(configOptions));
        // A reply that says nothing means yes, unless an update has named another value meanwhile.
        else if (known && known.value === before) known.value = value;
        if (this.hasStarted && !this.busy) await this.record([], []);
      }),
    );
    const late = sleep(CONFIRM_SECONDS * 1000, true, { ref: false });
    if (await Promise.race([confirmed, late]))
      throw new RequestError(-32_603, `none came within ${CONFIRM_SECONDS} seconds`);
  }

  private async record(answered: Choice[], warnings: string[]): Promise<void> {
    const { task, mask } = this.deps;
    this.rulesSeen.exist = this.deps.hasDenyRules();
    const options = this.offered.map((option) => this.view(option));
    const isNew = JSON.stringify(options) !== JSON.stringify(task.state.external?.options ?? []);
    const commands = warnings.map((text): DriverCommand => ({ type: "reportWarning", text: mask(text) }));
    if (isNew || answered.length > 0) {
      const model = options.find(({ kind }) => kind === "model")?.value;
      commands.unshift(
        observed({ type: "link", model, options, answered: answered.map(({ id, value }) => ({ id, value })) }),
      );
    }
    if (commands.length > 0 && !task.state.outcome) await task.record(...commands);
  }

  private view(option: Offered): AgentOption {
    const { mask } = this.deps;
    const values = option.values.map(({ value, name, description }) => ({
      value,
      name: mask(name),
      ...(description && { description: mask(description) }),
      ...(this.widens(option, value) && { widens: true }),
      ...(this.escapesRules(option, value) && { unavailable: ESCAPES_RULES }),
    }));
    return { id: option.id, name: mask(option.name), kind: option.kind, value: option.value, values };
  }
}
