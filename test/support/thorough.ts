/** `TESTS=all` adds the slow tests that CI has no time for. Run them before a release. */
export const RUNS_ALL = process.env.TESTS === "all";
