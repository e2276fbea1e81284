import { LIMITS } from "@/server/core/limits";
import type { Job } from "./job";

/** The most bytes that one result of the latest reply may have. */
export const resultBytesOf = (_job: Job): number => LIMITS.resultBytesForModel;
