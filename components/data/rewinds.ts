import { Cell } from "./cell";

/** What a person is about to do. The step is null until they have picked one. */
export type Asked = { verb: "rewind" | "fork"; taskId: string; step: number | null };

const asked = new Cell<Asked | null>(null);

/** Opens the rewind dialog, which the shell holds, from anywhere. */
export const askToRewind = (taskId: string, step: number): void => asked.set({ verb: "rewind", taskId, step });
