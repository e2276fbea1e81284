import { isDeepStrictEqual } from "node:util";
import { isCollection, isMap, isNode, isPair, isScalar, stringify, type Node, type YAMLMap, type YAMLSeq } from "yaml";
import { ConfigError, lineEndingOf, yamlDocument } from "./files";

// The yaml package keeps comments when it prints a document, but lays every line out anew. So these replace only the
// characters of one value, at the positions that the package gives, and have it confirm that nothing else changed.

/** The keys and list positions that lead to a value. */
export type YamlPath = (string | number)[];

type Collection = YAMLMap | YAMLSeq;

/** A pair of a map or an item of a list, with the positions of its first character and of the one after its last. */
type Entry = { key: string; value: Node | null; start: number; end: number };

/** What a text says, as plain data. */
export const yamlData = (text: string): unknown => yamlDocument(text).toJS();

/** The value at a path of plain data, or undefined. */
export const valueAt = (data: unknown, path: YamlPath): unknown =>
  path.reduce<unknown>((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), data) ??
  undefined;

/** The text with the value at a path set, or removed if `value` is undefined. A list's length is the position that appends. */
export function editYaml(text: string, path: YamlPath, value: unknown): string {
  const data = yamlData(text);
  if (isDeepStrictEqual(valueAt(data, path), value)) return text;
  const changed = new YamlText(text).with(path, value);
  const isAsMeant = () =>
    yamlDocument(changed).errors.length === 0 &&
    isDeepStrictEqual(withoutEmpty(yamlData(changed)), withoutEmpty(withValue(data, path, value)));
  try {
    if (isAsMeant()) return changed;
  } catch {
    // An alias has lost its anchor.
  }
  throw new ConfigError(
    `${path.join(".")} cannot be changed by itself, as happens where a YAML anchor shares it. Edit the file by hand.`,
  );
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** A copy of plain data with one value set or removed. */
function withValue(data: unknown, [key, ...rest]: YamlPath, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValue(valueAt(data, [key]), rest, value);
  if (typeof key === "string") return { ...(isObject(data) && data), [key]: inner };
  return (Array.isArray(data) ? data : []).toSpliced(key, 1, ...(inner === undefined ? [] : [inner]));
}

/** To the configuration, a key with nothing under it is the same as no key. */
function withoutEmpty(data: unknown): unknown {
  if (!isObject(data)) return data ?? undefined;
  const entries = Object.entries(data)
    .map(([key, value]) => [key, withoutEmpty(value)])
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

const isNull = (node: Node | null): boolean => node === null || (isScalar(node) && node.value === null);

class YamlText {
  private readonly root: Node | null;
  private readonly ending: string;

  constructor(private readonly text: string) {
    this.root = yamlDocument(text).contents;
    this.ending = lineEndingOf(text);
  }

  with(path: YamlPath, value: unknown): string {
    if (isCollection(this.root)) return this.withIn(this.root, path, value);
    return this.withLinesAt(this.documentEnd(), 0, withValue(null, path, value));
  }

  private withIn(parent: Collection, [key = "", ...rest]: YamlPath, value: unknown): string {
    const entries = this.entriesOf(parent);
    const entry = entries.find((each) => each.key === String(key));
    if (entry && rest.length > 0 && isCollection(entry.value)) return this.withIn(entry.value, rest, value);
    if (value === undefined) return entry ? this.without(parent, entry) : this.text;
    const inner = withValue(null, rest, value);
    return entry ? this.withReplaced(parent, entry, inner) : this.withAdded(parent, entries.at(-1), key, inner);
  }

  private withAdded(parent: Collection, last: Entry | undefined, key: string | number, value: unknown): string {
    if (!parent.flow) {
      const at = parent === this.root ? this.documentEnd() : this.nextLine(this.endOf(parent));
      return this.withLinesAt(at, this.columnOf(parent), isMap(parent) ? { [key]: value } : [value]);
    }
    const item = isMap(parent) ? `${this.inline(key)}: ${this.inline(value)}` : this.inline(value);
    if (!last) return this.splice(this.startOf(parent) + 1, this.startOf(parent) + 1, item);
    const lead = this.text.slice(this.lineStart(last.start), last.start);
    if (lead.trim()) return this.splice(last.end, last.end, `, ${item}`);
    // A comment after the last item stays on that one's line.
    const [comment = "", comma] = /^[ \t]*(,)?[ \t]*#.*/.exec(this.text.slice(last.end)) ?? [];
    const line = this.ending + lead + item;
    return this.splice(last.end, last.end + comment.length, comma ? `${comment}${line},` : `,${comment}${line}`);
  }

  private withReplaced(parent: Collection, entry: Entry, value: unknown): string {
    const start = entry.value ? this.startOf(entry.value) : entry.end;
    if (!parent.flow && isNull(entry.value) && isObject(value)) {
      const withLines = this.withLinesAt(this.nextLine(entry.end), this.columnOf(parent) + 2, value);
      return withLines.slice(0, start) + withLines.slice(Math.max(start, entry.end));
    }
    const written = this.inline(value);
    return start < entry.end
      ? this.splice(start, entry.end, written)
      : this.splice(entry.end, entry.end, ` ${written}`);
  }

  private without(parent: Collection, { start, end }: Entry): string {
    if (!parent.flow) {
      // A list's item begins at its dash.
      const first = isMap(parent) ? start : this.text.lastIndexOf("-", start - 1);
      return this.splice(this.lineStart(first), this.nextLine(end), "");
    }
    const [commaAfter] = /^\s*,\s*/.exec(this.text.slice(end)) ?? [];
    if (commaAfter) return this.splice(start, end + commaAfter.length, "");
    const [commaBefore = ""] = /(?<!#.*),\s*$/.exec(this.text.slice(0, start)) ?? [];
    return this.splice(start - commaBefore.length, end, "");
  }

  private entriesOf(parent: Collection): Entry[] {
    return parent.items.map((item, index) => {
      const [first, last] = isPair(item) ? [item.key, item.value] : [item, item];
      const value = isNode(last) ? last : null;
      const key = isMap(parent) ? String(first) : String(index);
      return { key, value, start: this.startOf(first), end: this.endOf(value ?? first) };
    });
  }

  private startOf(node: unknown): number {
    return (isNode(node) && node.range?.[0]) || 0;
  }

  /** Where a value's own text ends. The package's range for a block also has the comments and blank lines after it. */
  private endOf(node: unknown): number {
    if (isCollection(node) && !node.flow) return this.entriesOf(node).at(-1)?.end ?? 0;
    return this.text.slice(0, (isNode(node) && node.range?.[1]) || 0).trimEnd().length;
  }

  private columnOf(block: Collection): number {
    return /^ */.exec(this.text.slice(this.lineStart(this.startOf(block))))?.[0].length ?? 0;
  }

  private lineStart(position: number): number {
    return Math.max(...["\n", "\r"].map((ending) => this.text.slice(0, position).lastIndexOf(ending))) + 1;
  }

  private nextLine(position: number): number {
    return position + (/^[^\r\n]*(\r\n|\r|\n)?/.exec(this.text.slice(position))?.[0].length ?? 0);
  }

  private documentEnd(): number {
    return /^\.\.\.(\s|$)/m.exec(this.text)?.index ?? this.text.length;
  }

  /** A value on one line. A file that is written as JSON stays JSON. */
  private inline(value: unknown): string {
    if (isCollection(this.root) && this.root.flow) return JSON.stringify(value);
    return stringify([value], { collectionStyle: "flow", lineWidth: 0 }).trim().slice(1, -1).trim();
  }

  private withLinesAt(position: number, column: number, value: unknown): string {
    const lines = stringify(value, { lineWidth: 0 }).trimEnd().split("\n");
    const lastEnding = position === this.lineStart(position) ? "" : this.ending;
    const added = lines.map((line) => " ".repeat(column) + line + this.ending).join("");
    return this.splice(position, position, lastEnding + added);
  }

  private splice(start: number, end: number, inserted: string): string {
    return this.text.slice(0, start) + inserted + this.text.slice(end);
  }
}
