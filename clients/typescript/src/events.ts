import { EVENT_TYPES, type Event, type KnownEvent } from "./api.js";

/** Whether this version of the client knows the event's type. If so, testing `event.type` gives its fields their types. */
export const isKnownEvent = (event: Event): event is KnownEvent => EVENT_TYPES.has(event.type);
