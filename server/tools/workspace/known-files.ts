import type { TaskEvent } from "@/server/core/events";
import type { FileView } from "@/server/core/file-view";

/** What a task has been shown of each file, built from its log. */
export class KnownFiles {
  private readonly latest = new Map<string, FileView>();
  /** The reads whose results the model has not replied to yet. */
  private pending: FileView[] = [];

  add(event: TaskEvent): void {
    if (event.type === "reply.recorded") for (const view of this.pending.splice(0)) this.learn(view);
    if (event.type === "results.shortened") this.pending = [];
    if (event.type !== "call.finished" || !event.file) return;
    const { file } = event;
    if (file.written) {
      this.latest.set(file.path, file);
      this.pending = this.pending.filter(({ path }) => path !== file.path);
    } else if (!event.cut) this.pending.push(file);
  }

  /** All that it has been shown, or is about to be, for a fork. */
  get views(): FileView[] {
    return [...this.latest.values(), ...this.pending];
  }

  inherit(views: FileView[]): void {
    for (const view of views) this.learn(view);
  }

  /** How many characters of this version of a file the task knows, from its start up to the first that it does not. */
  knownLength(path: string, version: string): number {
    const view = this.latest.get(path);
    if (view?.version !== version) return 0;
    return view.known
      .toSorted(([a], [b]) => a - b)
      .reduce((length, [from, to]) => (from <= length ? Math.max(length, to) : length), 0);
  }

  /** Whether the task last saw the file with other text than it has now. */
  hasChanged(path: string, version: string): boolean {
    return (this.latest.get(path)?.version ?? version) !== version;
  }

  /** Whether the task has read the file in the reply whose calls are running, and so has not seen the result. */
  isBeingRead(path: string): boolean {
    return this.pending.some((view) => view.path === path);
  }

  private learn(view: FileView): void {
    const earlier = this.latest.get(view.path);
    const known = earlier?.version === view.version ? [...earlier.known, ...view.known] : view.known;
    this.latest.set(view.path, { ...view, known });
  }
}
