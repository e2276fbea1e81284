import { mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { edit, write } from "@/test/support/files";
import type { Folder } from "@/test/support/git";
import type { ScriptedCall } from "@/test/support/model";
import type { Dice } from "./dice";
import { marksIn, newText, pathsIn, PLACES } from "./marks";

/** One call of an agent's. */
export type Edit = {
  call: ScriptedCall;
  /** The paths that it changes. */
  paths: string[];
  /** The mark that it writes, and the one that it names in order to remove it. */
  adds?: string;
  replaces?: string;
};

const shell = (command: string): ScriptedCall => ["shell", { command }];

/** Makes up the edits of the person and of the agents. */
export class Edits {
  private count = 0;

  constructor(private readonly dice: Dice) {}

  /** Makes a file of the person's, and says so. */
  create(folder: Folder): string {
    const path = this.newPath();
    folder.put({ [path]: newText(this.newMark("person")) });
    return `creates ${path}`;
  }

  /** Has the person change a file, and says how. */
  byPerson(folder: Folder, likely: string[] = []): string {
    const { dice } = this;
    const present = pathsIn(folder);
    const path = dice.pick(likely.filter((each) => present.includes(each) && !dice.oneIn(3))) ?? dice.pick(present);
    const kind = dice.below(8);
    if (!path || kind === 0) return this.create(folder);
    if (kind === 1) {
      folder.remove(path);
      return `deletes ${path}`;
    }
    if (kind === 2) {
      const to = this.newPath();
      mkdirSync(dirname(join(folder.path, to)), { recursive: true });
      renameSync(join(folder.path, path), join(folder.path, to));
      return `renames ${path} to ${to}`;
    }
    const place = `[${dice.pick(PLACES)}]\n`;
    const mark = this.newMark("person");
    folder.put({ [path]: folder.text(path)?.replace(place, `${place}${mark}\n`) ?? "" });
    return `adds ${mark} to ${path}`;
  }

  /**
   * A call for an agent, while `others` run in the same folder. Only `edit_file` shares a file with them, since nothing
   * can keep two commands from writing over each other.
   */
  byAgent(folder: Folder, others: Edit[], mayRename: boolean): Edit {
    const { dice } = this;
    const kind = dice.below(10);
    const busy = others.flatMap(({ call: [tool], paths }) => (kind < 4 && tool === "edit_file" ? [] : paths));
    const path = dice.pick(pathsIn(folder).filter((each) => !busy.includes(each)));
    const adds = this.newMark("agent");
    const fresh = this.newPath();
    if (!path || kind === 4) return { call: write(fresh, newText(adds)), paths: [fresh], adds };

    const paths = [path];
    const place = dice.pick(PLACES);
    const replaces = dice.pick([...marksIn(folder.text(path) ?? "")]);
    if (kind === 0 && replaces) return { call: edit(path, replaces, adds), paths, adds, replaces };
    if (kind < 4) return { call: edit(path, `[${place}]`, `[${place}]\n${adds}`), paths, adds };
    if (kind === 5) return { call: write(path, newText(adds)), paths, adds };
    if (kind === 6) return { call: shell(`rm ${path}`), paths };
    if (kind === 7 && mayRename)
      return { call: shell(`mkdir -p ${dirname(fresh)} && mv ${path} ${fresh}`), paths: [path, fresh] };
    return { call: shell(`echo '${adds}' >> ${path}`), paths, adds };
  }

  private newMark(author: "person" | "agent"): string {
    return `<${author} ${(this.count += 1)}>`;
  }

  private newPath(): string {
    return `${this.dice.pick(["", "src/", "src/deep/"])}${(this.count += 1)}.txt`;
  }
}
