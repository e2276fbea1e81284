import { Cell } from "@/components/data/cell";
import { asError, request } from "@/components/data/http";
import type { ChangedFile, FileSides, StepRange } from "@/server/core/changes";
import { LIMITS } from "@/server/core/limits";
import { linesOf, type DiffSide } from "@/server/core/line-comments";
import { hasChangedLines, isLockFile } from "./files";
import type { ParsedDiff } from "./parse-diff";

/** A file takes up to two requests. A browser has six connections to a server, and the rest of the page needs some. */
const MOST_FILES_AT_ONCE = 2;
/** A file up to this size is fetched whole, so that its colours are right and its unchanged lines show at once. */
const WHOLE_FILE_BYTES = 128 * 1024;
/** How many files are loaded ahead, on each side of those on screen. */
const FILES_AHEAD = 2;

type Outcome =
  | ({
      kind: "lines";
      /** All the lines of each side, as the file has them. A file with comments has these, to find their lines. */
      lines?: Record<DiffSide, string[]>;
    } & ParsedDiff)
  | { kind: "no lines"; sides: FileSides | null }
  /** It is shown only once the person asks. */
  | { kind: "withheld"; reason: "lock file" | "large" }
  | { kind: "failed"; error: Error };

/** A file's diff, and the file as the list had it when that diff was fetched. */
export type Loaded = Outcome & { file: ChangedFile };

const IMAGE = /\.(png|jpe?g|gif|webp|avif|ico|bmp)$/i;

/** The list has no version for a file's old side, which moves when a checkout takes in its target. */
const contentKeyOf = (file: ChangedFile): string =>
  [file.version, file.oldPath, file.old?.bytes, file.additions, file.deletions].join(" ");

const linesOfSide = (side: FileSides["new"]): string[] => (side?.kind === "text" ? linesOf(side.text) : []);

/**
 * The library shows a file's earlier diff until the next has its colours. With those ready, it changes over at once,
 * together with the reading position.
 */
async function colour({ diff }: ParsedDiff): Promise<void> {
  try {
    const { highlightWorker } = await import("./diff-library");
    await highlightWorker.primeDiffHighlightCache(diff);
  } catch {
    // Without its worker, the library colours a diff as it draws it.
  }
}

/** Fetches the diffs of the files that are on screen or near it. A diff stays until its successor has arrived. */
export class DiffLoader {
  readonly loaded = new Cell<ReadonlyMap<string, Loaded>>(new Map());
  private files: ChangedFile[] = [];
  private version = "";
  private onScreen: string[] = [];
  private wantsAll = false;
  private readonly loading = new Set<string>();
  private readonly askedFor = new Set<string>();
  private readonly expanded = new Set<string>();
  private commented = new Set<string>();
  private frozen: string | null = null;
  private running = new AbortController();

  constructor(
    private readonly taskId: string,
    private readonly range: StepRange,
  ) {}

  /** Loads from this list of files, until the function that it returns is called. */
  follow(files: ChangedFile[], version: string): () => void {
    this.files = files;
    this.version = version;
    this.loadNext();
    return () => void (this.files = []);
  }

  /** Cancels the requests in flight. */
  stop(): void {
    this.running.abort();
    this.running = new AbortController();
  }

  setOnScreen(paths: string[]): void {
    this.onScreen = paths;
    this.loadNext();
  }

  setCommented(paths: string[]): void {
    this.commented = new Set(paths);
    this.loadNext();
  }

  /** Keeps one file's diff as it is. If it changed under a comment that is being typed, the box would lose the focus. */
  freeze(path: string | null): void {
    this.frozen = path;
    this.loadNext();
  }

  /** A search needs every file. */
  setWantsAll(wantsAll: boolean): void {
    this.wantsAll = wantsAll;
    this.loadNext();
  }

  /** Loads a file that was withheld, or that failed to load. */
  askFor(path: string): void {
    this.askedFor.add(path);
    const loaded = new Map(this.loaded.value);
    loaded.delete(path);
    this.loaded.set(loaded);
    this.loadNext();
  }

  /** Fetches both sides of a file, so that its unchanged lines can be shown. Its later diffs come with them. */
  expand(path: string): Promise<FileSides> {
    this.expanded.add(path);
    return request("GET /tasks/:id/file", this.inputFor(path));
  }

  private inputFor(path: string) {
    const query = { ...this.range, path, version: this.version };
    return { params: { id: this.taskId }, query, signal: this.running.signal };
  }

  /** The most urgent first. */
  private wanted(): ChangedFile[] {
    const { files, onScreen } = this;
    const found = files.findIndex(({ path }) => onScreen.includes(path));
    const first = Math.max(0, found);
    const below = files.slice(first, first + onScreen.length + FILES_AHEAD);
    const above = files.slice(Math.max(0, first - FILES_AHEAD), first).toReversed();
    return [...below, ...above, ...(this.wantsAll ? files : [])];
  }

  private loadNext(): void {
    for (const file of this.wanted()) {
      if (this.loading.size >= MOST_FILES_AT_ONCE) return;
      const loaded = this.loaded.value.get(file.path);
      const lacksLines = loaded?.kind === "lines" && !loaded.lines && this.commented.has(file.path);
      const known = lacksLines ? undefined : loaded?.file;
      if (known && file.path === this.frozen) continue;
      const isFresh = known === file || (known && contentKeyOf(known) === contentKeyOf(file));
      if (!isFresh && !this.loading.has(file.path)) void this.load(file);
    }
  }

  private async load(file: ChangedFile): Promise<void> {
    const { signal } = this.running;
    this.loading.add(file.path);
    const outcome = await this.fetch(file).catch((error: unknown): Outcome => ({
      kind: "failed",
      error: asError(error),
    }));
    if (outcome.kind === "lines" && this.loaded.value.get(file.path)?.kind === "lines") await colour(outcome);
    this.loading.delete(file.path);
    if (!signal.aborted) this.loaded.set(new Map(this.loaded.value).set(file.path, { ...outcome, file }));
    this.loadNext();
  }

  private async fetch(file: ChangedFile): Promise<Outcome> {
    const input = this.inputFor(file.path);
    const fetchSides = () => request("GET /tasks/:id/file", input);
    if (file.binary || !hasChangedLines(file))
      return { kind: "no lines", sides: file.binary && IMAGE.test(file.path) ? await fetchSides() : null };

    const mostBytes = this.askedFor.has(file.path) ? Infinity : LIMITS.shownPatchBytes;
    if (isLockFile(file) && !this.askedFor.has(file.path)) return { kind: "withheld", reason: "lock file" };
    // A patch is at least as large as the change in the file's size.
    const growth = Math.abs((file.new?.bytes ?? 0) - (file.old?.bytes ?? 0));
    if (growth > mostBytes) return { kind: "withheld", reason: "large" };
    const comesWhole = file.old && file.new && (file.new.bytes <= WHOLE_FILE_BYTES || this.expanded.has(file.path));
    const [{ patch }, sides, parser] = await Promise.all([
      request("GET /tasks/:id/patch", input),
      comesWhole || this.commented.has(file.path) ? fetchSides() : null,
      import("./parse-diff"),
    ]);
    if (patch.length > mostBytes) return { kind: "withheld", reason: "large" };

    const parsed = parser.diffOfPatch(file.path, patch);
    if (parsed && !sides) return { kind: "lines", ...parsed };
    const whole = sides ?? (await fetchSides());
    const diff = parsed ? parser.withUnchangedLines(parsed, whole) : parser.diffOfSides(file.path, whole);
    return { kind: "lines", ...diff, lines: { old: linesOfSide(whole.old), new: linesOfSide(whole.new) } };
  }
}
