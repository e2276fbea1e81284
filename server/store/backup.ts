import {
  closeSync,
  copyFileSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
} from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { KEY_NAMES } from "./database";
import { DATABASE_FILE } from "./sqlite";

/**
 * Copies a data folder's database as it was at one moment, while a server may be writing it. The copy is a data folder
 * too. `copyRest` is called after that moment, for what else belongs in it.
 */
export function backUp(dataFolder: string, destination: string, copyRest: (from: string, to: string) => void): void {
  const source = join(dataFolder, DATABASE_FILE);
  if (!existsSync(source)) throw new Error(`There is no database at ${source}. Name its folder with --data.`);
  mkdirSync(destination, { recursive: true, mode: 0o700 });
  if (readdirSync(destination).length > 0) throw new Error(`${destination} is not empty. Name a new folder.`);

  // It gets its name only once it is whole, so that a backup cut short is never taken for one.
  const partial = join(destination, "partial");
  const db = new Database(source, { readonly: true });
  try {
    db.prepare("VACUUM INTO ?").run(partial);
    const descriptor = openSync(partial, "r+");
    fsyncSync(descriptor);
    closeSync(descriptor);
    for (const name of [...KEY_NAMES, "host"])
      if (existsSync(join(dataFolder, name))) copyFileSync(join(dataFolder, name), join(destination, name));
    copyRest(dataFolder, destination);
    renameSync(partial, join(destination, DATABASE_FILE));
  } finally {
    db.close();
    rmSync(partial, { force: true });
  }
}
