import type { Sources } from "./load";

/** What the configuration takes from the running process. */
export function processSources(): Pick<Sources, "cwd" | "env"> {
  // Copied first: Next loads the package's own .env into the environment, where it would outrank later edits.
  const env = { ...process.env };
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  return { cwd: process.cwd(), env };
}
