/** Maps times, in milliseconds, to percentages of the chart's width. */
export type Scale = { from: number; to: number; x: (at: number) => number; ticks: { at: number; label: string }[] };

const INTERVALS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];

export function scaleOf(start: number, end: number): Scale {
  const from = start;
  const to = Math.max(end, start + 1000);
  const seconds = (to - from) / 1000;
  const interval = (INTERVALS_S.find((each) => seconds / each <= 5) ?? Math.ceil(seconds / 5 / 86_400) * 86_400) * 1000;
  const format = new Intl.DateTimeFormat(
    undefined,
    interval >= 86_400_000
      ? { month: "short", day: "numeric" }
      : { hour: "2-digit", minute: "2-digit", second: interval < 60_000 ? "2-digit" : undefined, hourCycle: "h23" },
  );
  const x = (at: number) => (100 * (Math.min(Math.max(at, from), to) - from)) / (to - from);
  const ticks = [];
  // The last tenth of the axis has no ticks, to leave room for the label of the current time.
  for (let at = Math.ceil(from / interval) * interval; x(at) < 90; at += interval)
    ticks.push({ at, label: format.format(at) });
  return { from, to, x, ticks };
}
