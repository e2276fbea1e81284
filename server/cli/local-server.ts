import { hash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { processSources } from "@/server/config/process";
import { errorText } from "@/server/core/refusal";

// How a command finds the server that serves its folder. A server writes its address and token to a file in its data
// folder. If that is not `.tiller`, it also writes the folder's path to the user's state folder, outside the project.

const SERVER_FILE = "server.json";

type ServerFile = { url: string; token: string; pid: number };

export type LocalServer = ServerFile & { file: string; isRunning: boolean };

function pointerFor(folder: string): string {
  const state = processSources().env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  return join(state, "tiller", "folders", hash("sha256", folder).slice(0, 32));
}

/** Writes the files by which commands find this server. Returns the function that removes them. */
export function announce(data: string, server: Omit<ServerFile, "pid">): () => void {
  const cwd = process.cwd();
  const files = new Map([[join(data, SERVER_FILE), JSON.stringify({ ...server, pid: process.pid })]]);
  if (data !== join(cwd, ".tiller")) files.set(pointerFor(cwd), data);
  try {
    for (const [file, text] of files) {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      rmSync(file, { force: true });
      writeFileSync(file, text, { mode: 0o600, flag: "wx" });
    }
  } catch (error) {
    console.error(`tiller: Commands will need TILLER_URL to find this server. ${errorText(error)}`);
  }
  return () => {
    for (const [file, text] of files) if (readPrivate(file) === text) rmSync(file, { force: true });
  };
}

/** The server of this folder, or of the nearest above it. One that runs comes before one that has died. */
export function findLocalServer(folder = process.cwd()): LocalServer | undefined {
  const found = [join(folder, ".tiller"), readPrivate(pointerFor(folder)) ?? []].flat().flatMap(readServerFile);
  const nearest = found.find(({ isRunning }) => isRunning) ?? found[0];
  return nearest ?? (dirname(folder) === folder ? undefined : findLocalServer(dirname(folder)));
}

function readServerFile(data: string): LocalServer[] {
  const file = join(data, SERVER_FILE);
  try {
    const server = JSON.parse(readPrivate(file) ?? "") as ServerFile;
    return [{ ...server, file, isRunning: isAlive(server.pid) }];
  } catch {
    return [];
  }
}

/** A file of another user's, or one that came with a cloned repository, could send commands anywhere. */
function readPrivate(file: string): string | undefined {
  try {
    const { uid, mode } = statSync(file);
    const isPrivate = !process.getuid || (uid === process.getuid() && (mode & 0o077) === 0);
    return isPrivate ? readFileSync(file, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
