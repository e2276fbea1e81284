import { globSync } from "node:fs";
import type { Folder } from "@/test/support/git";

// Every write adds a line that nobody else writes, such as `<person 12>` or `<agent 13>`. That is its mark.

export type Marks = Set<string>;

export const PLACES = ["top", "middle", "bottom"];

export const marksIn = (text: string): Marks => new Set(text.match(/<(person|agent) \d+>/g));

export const isPersons = (mark: string): boolean => mark.startsWith("<person");

/** Its places are far enough apart for git to merge changes at two of them, and it is like no other file. */
export const newText = (mark: string): string =>
  `${mark}\n${PLACES.map((place) => `${mark.replaceAll(/\D/g, "")} before\n[${place}]\nafter\n`).join("")}`;

export const pathsIn = ({ path }: Folder): string[] => globSync("**/*.txt", { cwd: path }).toSorted();

export const marksOnDisk = (folder: Folder): Marks =>
  marksIn(
    pathsIn(folder)
      .map((path) => folder.text(path))
      .join(""),
  );

/** The marks on the lines that a patch adds, or removes. */
export const marksOnSide = (side: "+" | "-", patch: string): Marks =>
  marksIn(
    patch
      .split("\n")
      .filter((line) => line.startsWith(side))
      .join(""),
  );
