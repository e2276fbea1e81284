import { execa } from "execa";
import which from "which";
import { headline } from "@/server/core/text";

const PROGRAMS = { bwrap: "bubblewrap", socat: "socat", nsenter: "util-linux", setsid: "util-linux" };

/** What this machine plainly lacks for the sandbox, if anything. It takes a few milliseconds. */
export async function unmetRequirement(PATH: string): Promise<string | null> {
  // On macOS the library has no way to give a task a loopback or a /tmp of its own.
  if (process.platform !== "linux")
    return `Tiller has no sandbox on ${process.platform === "darwin" ? "macOS" : "this system"}, only on Linux.`;
  const missing = Object.entries(PROGRAMS).filter(([program]) => !which.sync(program, { path: PATH, nothrow: true }));
  if (missing.length > 0) return `Not installed: ${[...new Set(missing.map(([, name]) => name))].join(", ")}.`;
  const args = "--unshare-user --unshare-net --unshare-pid --dev-bind / / --proc /proc bash -c :".split(" ");
  const tried = await execa("bwrap", args, { env: { PATH }, extendEnv: false, stdin: "ignore", reject: false });
  return tried.failed ? headline(tried.stderr || (tried.shortMessage ?? ""), 300) : null;
}
