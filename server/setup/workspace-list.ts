import { z } from "zod";
import { editYaml, valueAt, yamlData, type YamlPath } from "@/server/config/edit-yaml";
import { fullPath } from "@/server/config/load";
import { coerce } from "@/server/core/coerce";
import { realIfAny } from "./config-file";

const DEFAULT: YamlPath = ["workspace"];

const List = z.array(z.unknown());

/**
 * Edits the workspaces in the text of a tiller.yaml. The default one is `workspace`, and the others are listed in
 * `workspaces`. Each is a path, or an object with a `path`. The methods take real paths.
 */
export class WorkspaceList {
  /** @param base The folder that relative paths start at. */
  constructor(
    public text: string,
    private readonly base: string,
  ) {}

  add(folder: string, written = folder): void {
    if (this.listedAt(folder).length === 0) this.set(["workspaces", this.others.length], written);
  }

  /**
   * The folder that was the default stays a workspace. The new one keeps any entry that it has in the list, and with
   * that its settings and its comments.
   */
  makeDefault(folder: string): void {
    const previous = this.writtenAt(DEFAULT);
    if (this.folderAt(DEFAULT) === folder) return;
    this.add(this.folderAt(DEFAULT), previous);
    this.setPath(DEFAULT, folder);
  }

  /** `next` becomes the default, if the folder was that. */
  remove(folder: string, next: string): void {
    for (const place of this.listedAt(folder).toReversed()) this.set(place, undefined);
    if (this.folderAt(DEFAULT) === folder) this.setPath(DEFAULT, next);
  }

  /** The workspace's other settings stay with it. */
  move(folder: string, to: string): void {
    const places = [...(this.folderAt(DEFAULT) === folder ? [DEFAULT] : []), ...this.listedAt(folder)];
    for (const place of places) this.setPath(place, to);
  }

  private get others(): unknown[] {
    return List.safeParse(coerce(List, valueAt(yamlData(this.text), ["workspaces"]))).data ?? [];
  }

  private listedAt(folder: string): YamlPath[] {
    return this.others.map((_, index) => ["workspaces", index]).filter((place) => this.folderAt(place) === folder);
  }

  private entryAt(place: YamlPath): unknown {
    return valueAt(place === DEFAULT ? yamlData(this.text) : { workspaces: this.others }, place);
  }

  private writtenAt(place: YamlPath): string {
    const entry = this.entryAt(place);
    return z.string().safeParse(valueAt(entry, ["path"]) ?? entry).data ?? ".";
  }

  private folderAt(place: YamlPath): string {
    return realIfAny(fullPath(this.base, this.writtenAt(place)));
  }

  private setPath(place: YamlPath, folder: string): void {
    this.set(typeof this.entryAt(place) === "object" ? [...place, "path"] : place, folder);
  }

  private set(path: YamlPath, value: unknown): void {
    // The list may be written as one text, with commas, which has no positions to edit.
    if (path[0] === "workspaces" && typeof valueAt(yamlData(this.text), ["workspaces"]) === "string")
      this.text = editYaml(this.text, ["workspaces"], this.others);
    this.text = editYaml(this.text, path, value);
  }
}
