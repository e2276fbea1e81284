import { clsx } from "clsx";
import { File, Folder } from "lucide-react";
import { useId, useMemo, useState, type ComponentProps, type KeyboardEvent, type RefObject } from "react";
import { useFileNames } from "@/components/data/file-names";
import { compact, withInvisiblesShown } from "@/components/ui/format";
import { hasMod, isEnter } from "@/components/ui/keys";
import type { FileNamesOf } from "@/server/core/file-names";
import { count } from "@/server/core/text";
import { bestMatches, candidatesOf, splitPath } from "./fuzzy";
import { mentionAt, textForPath, type Mention } from "./mention";

const MOST_SHOWN = 8;

type Props = ComponentProps<"textarea"> & {
  ref: RefObject<HTMLTextAreaElement | null>;
  value: string;
  /** Without it, `@` is a letter like any other. */
  folder: FileNamesOf | undefined;
  /** Places the list, within the nearest positioned element around the box. */
  listClassName: string;
};

const scrollIntoView = (option: HTMLElement | null) => option?.scrollIntoView({ block: "nearest" });

/** A text box in which `@` offers a folder's files. The one that is picked goes into the text as its path. */
export function MentionBox({ ref, folder, listClassName, onChange, onKeyDown, ...props }: Props) {
  const listId = useId();
  const [typed, setTyped] = useState<Mention | null>(null);
  const [position, setPosition] = useState(0);
  // The text can also change from outside, as when it is sent.
  const mention = folder && typed && props.value.startsWith(`@${typed.query}`, typed.start) ? typed : null;
  const isOpen = mention !== null;
  const query = mention?.query;
  const { names, error, prefetch } = useFileNames(folder, isOpen);
  const paths = isOpen ? names?.paths : undefined;
  const candidates = useMemo(() => candidatesOf(paths ?? []), [paths]);
  const matches = useMemo(() => bestMatches(candidates, query ?? "", MOST_SHOWN), [candidates, query]);
  const active = Math.min(position, matches.length - 1);
  const isLoading = !names && !error;

  function follow({ value, selectionStart }: HTMLTextAreaElement, key: string | null): void {
    const found = mentionAt(value, selectionStart);
    // Only a typed `@` opens the list. Pasted text does not, and after Esc the rest of the word is left alone.
    const goesOn = found?.start === mention?.start || (key !== null && key.includes("@"));
    setTyped(goesOn ? found : null);
    setPosition(0);
  }

  function pick(path: string): void {
    const box = ref.current;
    if (!box || !mention) return;
    const end = mention.start + 1 + mention.query.length;
    box.setSelectionRange(mention.start, end);
    // Nothing else changes a box's text and keeps its undo history.
    // oxlint-disable-next-line typescript/no-deprecated
    document.execCommand("insertText", false, textForPath(path, box.value[mention.start - 1], box.value[end]));
    setTyped(null);
  }

  /** Whether the key was meant for the list. */
  function takeKey(event: KeyboardEvent): boolean {
    if (!isOpen || event.nativeEvent.isComposing || hasMod(event) || event.shiftKey || event.altKey) return false;
    const path = matches[active];
    const picks = isEnter(event) || event.key === "Tab";
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") setTyped(null);
    // An Enter that comes before the list must not send half a name.
    else if (!path) return picks && isLoading;
    else if (picks) pick(path);
    else if (move) setPosition((active + move + matches.length) % matches.length);
    else return false;
    return true;
  }

  function note(): string | null {
    if (!names) return error ? `${error.message} Type the path yourself.` : "Listing the files…";
    if (names.cut) return `Only the folder’s first ${compact(names.paths.length)} files are searched.`;
    return matches.length === 0 ? "No file matches. Ignored files and key files are not listed." : null;
  }

  const hasList = matches.length > 0;
  return (
    <>
      <textarea
        {...props}
        ref={ref}
        aria-autocomplete={folder && "list"}
        aria-controls={hasList ? listId : undefined}
        aria-activedescendant={hasList ? `${listId}-${active}` : undefined}
        onChange={(event) => {
          const { nativeEvent: input } = event;
          const isKey = input instanceof InputEvent && /^insert(Composition)?Text$/.test(input.inputType);
          onChange?.(event);
          follow(event.target, isKey ? input.data : null);
          prefetch();
        }}
        onSelect={({ currentTarget: box }) =>
          setTyped((now) => (now && box.selectionStart === now.start + 1 + now.query.length ? now : null))
        }
        onBlur={() => setTyped(null)}
        onKeyDown={(event) => (takeKey(event) ? event.preventDefault() : onKeyDown?.(event))}
      />
      {isOpen && (
        <div
          role="presentation"
          // The box keeps the focus, and the caret.
          onMouseDown={(event) => event.preventDefault()}
          className={clsx("absolute z-10 rounded-lg border border-edge bg-card p-1 shadow-lg", listClassName)}
        >
          {hasList && (
            // oxlint-disable-next-line jsx-a11y/prefer-tag-over-role -- a select would take the focus from the box
            <div id={listId} role="listbox" aria-label="Files" className="max-h-[35vh] overflow-y-auto">
              {matches.map((path, index) => (
                // oxlint-disable-next-line jsx-a11y/click-events-have-key-events, jsx-a11y/interactive-supports-focus -- the box has the keys
                <div
                  key={path}
                  id={`${listId}-${index}`}
                  ref={index === active ? scrollIntoView : undefined}
                  // oxlint-disable-next-line jsx-a11y/prefer-tag-over-role
                  role="option"
                  aria-selected={index === active}
                  onMouseMove={() => setPosition(index)}
                  onClick={() => pick(path)}
                  className="flex h-control cursor-pointer items-center gap-2 rounded-md px-2 aria-selected:bg-accent-tint"
                >
                  <PathName path={withInvisiblesShown(path)} />
                </div>
              ))}
            </div>
          )}
          <p className="px-2 py-1.5 text-meta text-muted empty:hidden">{note()}</p>
        </div>
      )}
      <span aria-live="polite" className="sr-only">
        {isOpen && (note() ?? `${count(matches.length, "match", "matches")}. Enter picks, and Escape closes the list.`)}
      </span>
    </>
  );
}

function PathName({ path }: { path: string }) {
  const { folder, name } = splitPath(path);
  const Icon = name.endsWith("/") ? Folder : File;
  return (
    <>
      <Icon className="text-muted" />
      <span className="max-w-3/4 shrink-0 truncate font-medium">{name}</span>{" "}
      <span className="truncate text-meta text-muted">{folder}</span>
    </>
  );
}
