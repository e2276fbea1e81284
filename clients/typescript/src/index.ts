export type * from "./api.js";
export { askParent, type AskParentInput } from "./attach/ask-parent.js";
export { attach, type AttachedTask, type AttachOptions } from "./attach/task.js";
export type { AttachedMessage, Call, Reply } from "./attach/types.js";
export { hasEnded, Tiller } from "./client.js";
export { TillerError, type ErrorCode } from "./errors.js";
export { isKnownEvent } from "./events.js";
export type { ClientOptions, Input } from "./http.js";
export type { StreamItem, StreamOptions } from "./stream.js";
