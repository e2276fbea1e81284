import { hash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { processSources } from "@/server/config/process";
import { errorText } from "@/server/core/refusal";

// How a command finds the server that serves its folder. A server leaves a card in its data folder. If that is not the
// usual one, it also leaves that folder's path in the user's state folder, so nothing is added to the project.

const CARD = "server.json";

type Card = { url: string; token: string; pid: number };

export type LocalServer = Card & { file: string; isRunning: boolean };

function pointerFor(folder: string): string {
  const state = processSources().env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  return join(state, "tiller", "folders", hash("sha256", folder).slice(0, 32));
}

/** Gives the function that removes what it left. */
export function announce(data: string, server: Omit<Card, "pid">): () => void {
  const cwd = process.cwd();
  const files = new Map([[join(data, CARD), JSON.stringify({ ...server, pid: process.pid })]]);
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
  const found = [join(folder, ".tiller"), readPrivate(pointerFor(folder)) ?? []].flat().flatMap(readCard);
  const nearest = found.find(({ isRunning }) => isRunning) ?? found[0];
  return nearest ?? (dirname(folder) === folder ? undefined : findLocalServer(dirname(folder)));
}

function readCard(data: string): LocalServer[] {
  const file = join(data, CARD);
  try {
    const card = JSON.parse(readPrivate(file) ?? "") as Card;
    return [{ ...card, file, isRunning: isAlive(card.pid) }];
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
