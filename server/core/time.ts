/** An ISO 8601 time in UTC. Two of them compare correctly as strings. */
export type Instant = string;

export const secondsAfter = (start: Instant, seconds: number): Instant =>
  new Date(Date.parse(start) + seconds * 1000).toISOString();

export const secondsBetween = (start: Instant, end: Instant): number => (Date.parse(end) - Date.parse(start)) / 1000;
