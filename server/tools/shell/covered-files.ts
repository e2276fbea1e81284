import { lstatSync } from "node:fs";

/** The sandbox covers a file, and not its name. `id` differs once another file has the name. */
export type FileIdentity = { id: string; isEmpty: boolean };

/** The files that a sandbox hides and protects, as they were when it was made. */
export type CoveredFiles = Record<"hidden" | "protected", Record<string, FileIdentity>>;

export function identityOf(path: string): FileIdentity | null {
  try {
    const { ino, birthtimeMs, size } = lstatSync(path);
    // A new file often gets the inode of one that was just deleted.
    return { id: `${ino} ${birthtimeMs}`, isEmpty: size === 0 };
  } catch {
    return null;
  }
}

export function coveredFilesOf({ hide, protect }: { hide: string[]; protect: string[] }): CoveredFiles {
  const identitiesOf = (paths: string[]) =>
    Object.fromEntries(
      paths.flatMap((path) => {
        const identity = identityOf(path);
        return identity ? [[path, identity]] : [];
      }),
    );
  return { hidden: identitiesOf(hide), protected: identitiesOf(protect) };
}
