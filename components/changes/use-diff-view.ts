import { useLateCode } from "./late-code";

/** Loads the diff library, which is most of the tab's code. The list of files does not wait for it. */
export const useDiffViewCode = (enabled = true) => useLateCode("diff view", () => import("./diff-view"), enabled);
