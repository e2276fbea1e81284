import type { Question } from "@/server/core/shapes";
import { totalOf, type Spend } from "@/server/core/spend";
import { until } from "./gate";
import type { Reply } from "./model";
import type { Rig, ScriptedTask } from "./rig";

/** A reply that costs a dollar on the scripted model. */
export const DOLLAR: Reply = { text: "Done.", tokens: 1000 };

type Caller = Pick<Rig, "ok">;

export const spendOf = (caller: Caller, query = ""): Promise<Spend> => caller.ok("GET", `/spend?${query}`);

export const totalSpend = async (caller: Caller) => totalOf((await spendOf(caller)).items);

export const openQuestions = (rig: Rig): Promise<Question[]> => rig.list("/questions?status=open");

/** The open questions, once one of them is the daily limit's. */
export const untilAsked = (rig: Rig): Promise<Question[]> =>
  until("the daily limit's question", async () => {
    const open = await openQuestions(rig);
    return open.some(({ daily }) => daily) && open;
  });

export const untilHeld = (...tasks: ScriptedTask[]) =>
  Promise.all(tasks.map((task) => task.waitsWith(/^Held by the daily spend limit$/)));
