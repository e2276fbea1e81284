import type { Day, Spend } from "@/server/core/spend";
import { dollars } from "@/server/core/text";

// A day is the server's, so it is shown as it is, whatever the browser's time zone.
const dayFormat = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

export const dayName = (day: Day): string => dayFormat.format(new Date(day));

/** The words under today's figure. */
export const todayAgainst = ({ dailyLimitUsd }: Spend): string =>
  dailyLimitUsd === null ? "today" : `today, of a ${dollars(dailyLimitUsd).replace(/\.00$/, "")} limit`;
