// Loaded into a server whose test skips time. The clock runs as usual, and jumps ahead by the milliseconds that the
// test sends. See `ServerProcess.skipTime`.
import FakeTimers from "@sinonjs/fake-timers";

const clock = FakeTimers.install({
  now: Date.now() + Number(process.env.TEST_SKIPPED_MS),
  toFake: ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"],
  shouldAdvanceTime: true,
  advanceTimeDelta: 5,
});

// Next wraps `Date`, and copies only its own properties. The fake one inherits these two.
Object.defineProperties(Date, { parse: { value: Date.parse }, UTC: { value: Date.UTC } });

process.on("message", (ms) => {
  clock.jump(Number(ms));
  process.send?.("skipped");
});
