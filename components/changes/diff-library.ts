import { i18n, registerCustomCSSVariableTheme } from "@pierre/diffs";
import { WorkerPoolManager } from "@pierre/diffs/worker";

// Fits @pierre/diffs to this page: its colours, its words, its content security policy and its keyboard.

const THEME = "tiller";

registerCustomCSSVariableTheme(THEME, {
  foreground: "var(--color-primary)",
  background: "var(--color-centre)",
  "token-comment": "var(--color-muted)",
  "token-keyword": "var(--color-accent)",
  "token-link": "var(--color-accent)",
  "token-constant": "var(--color-literal)",
  "token-string": "var(--color-literal)",
  "token-string-expression": "var(--color-literal)",
  "token-function": "var(--color-name)",
  "token-parameter": "var(--color-primary)",
  "token-punctuation": "var(--color-primary)",
  "token-inserted": "var(--color-green)",
  "token-deleted": "var(--color-red)",
});

i18n.set({
  messages: {
    unmodifiedLines: "{count, plural, one {# unchanged line} other {# unchanged lines}}",
    unknownUnmodifiedLines: "The rest of the file",
  },
});

// The library appends style elements to its shadow roots, and takes no nonce for them. Nothing else here has such a root.
const nonce = document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce;
ShadowRoot.prototype.appendChild = function appendWithNonce(node) {
  if (node instanceof HTMLStyleElement) node.nonce = nonce ?? "";
  this.append(node);
  return node;
};

/** One WebAssembly module has the lexers of all languages, so there are no grammars to load. */
export const HIGHLIGHTING = { theme: THEME, preferredHighlighter: "highlights", lineDiffType: "word-alt" } as const;

/** Lines are drawn plain at once, and get their colours from this worker. */
export const highlightWorker = new WorkerPoolManager(
  { poolSize: 1, workerFactory: () => new Worker(new URL("./highlight-worker.ts", import.meta.url)) },
  HIGHLIGHTING,
);

export const LINE_HEIGHT = 18;
export const SEPARATOR_HEIGHT = 26;

/** It applies inside each file's shadow root, which the page's own styles do not reach. */
const DIFF_CSS = `
:host {
  --diffs-font-family: var(--font-mono);
  --diffs-header-font-family: var(--font-sans);
  --diffs-font-size: var(--text-code);
  --diffs-line-height: ${LINE_HEIGHT}px;
  --diffs-tab-size: 4;
  --diffs-gap-block: 0px;
  --diffs-gap-style: none;
  --diffs-fg-number-override: var(--color-muted);
  --diffs-fg-number-addition-override: var(--color-muted);
  --diffs-fg-number-deletion-override: var(--color-muted);
  --diffs-addition-color-override: var(--color-green);
  --diffs-deletion-color-override: var(--color-red);
  --diffs-modified-color-override: var(--color-accent);
  --diffs-bg-addition-emphasis-override: light-dark(#cdeed8, #183a25);
  --diffs-bg-deletion-emphasis-override: light-dark(#fcdcdc, #4d2123);
  --diffs-bg-context-override: var(--color-side);
  --diffs-bg-context-gutter-override: var(--color-side);
  --diffs-bg-separator-override: var(--color-side);
  --diffs-bg-buffer-override: var(--color-divider);
  --diffs-min-number-column-width: 4ch;
  color-scheme: inherit;
}
[data-diffs-header] { z-index: 5; }
[data-line-type="change-addition"] { --diffs-computed-diff-line-bg: var(--color-green-tint); }
[data-line-type="change-deletion"] { --diffs-computed-diff-line-bg: var(--color-red-tint); }
[data-column-number] { padding-left: 1ch; }
[data-column-number][data-hovered] { cursor: pointer; }
[data-column-number][data-hovered]::before {
  content: "+" / "";
  position: absolute;
  inset: 1px auto auto 2px;
  width: 16px;
  height: 16px;
  border-radius: 4px;
  line-height: 16px;
  text-align: center;
  color: white;
  background: var(--color-accent-solid);
}
[data-no-newline] span { opacity: 1; color: var(--color-muted); padding-left: 1ch; }
[data-code] { overflow: visible; scrollbar-gutter: auto; }

[data-separator] { height: ${SEPARATOR_HEIGHT}px; }
[data-gutter] [data-separator] [data-separator-wrapper] { display: flex; width: max-content; }
[data-additions] [data-gutter] [data-separator] [data-separator-wrapper] { display: none; }
[data-separator] [data-separator-wrapper] [data-expand-button] { min-width: 26px; border: 0; }
[data-expand-button] svg { width: 12px; height: 12px; }
[data-expand-button]:focus-visible { outline: 2px solid var(--color-accent); outline-offset: -2px; }
[data-separator-content] { padding-left: 4px; }

/* The library gives a unified diff one column of numbers. Where there is room, the old numbers get their own. */
@container (width >= 40rem) {
  [data-unified] [data-column-number] { padding-left: 7ch; }
  [data-unified] [data-column-number][data-line-type="change-deletion"] { padding-inline: 1ch 7ch; }
  [data-unified] [data-line-type^="context"][data-alt-line]::after {
    content: attr(data-alt-line) / "";
    position: absolute;
    z-index: 3;
    top: 0;
    right: calc(100% + 7ch);
    white-space: pre;
    color: var(--color-muted);
    pointer-events: none;
  }
}`;

const EXPAND_LABELS = {
  "data-expand-up": "Show the unchanged lines that follow",
  "data-expand-down": "Show the unchanged lines that come before",
  "data-expand-both": "Show the unchanged lines",
};

/** The library's buttons for unchanged lines have no name, and take no keys. */
function makeExpandButtonsAccessible(container: HTMLElement): void {
  for (const [attribute, label] of Object.entries(EXPAND_LABELS)) {
    for (const button of container.shadowRoot?.querySelectorAll<HTMLElement>(`[${attribute}]:not([tabindex])`) ?? []) {
      button.tabIndex = 0;
      button.ariaLabel = label;
      button.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        // The button goes when its lines appear, and must not take the focus with it.
        container.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
        button.click();
      });
    }
  }
}

const sheet = new CSSStyleSheet();
sheet.replaceSync(DIFF_CSS);

/** Call it each time the library has drawn a file. Returns whether the file has lines on screen. */
export function finishDrawing(container: HTMLElement): boolean {
  const root = container.shadowRoot;
  if (root && !root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
  makeExpandButtonsAccessible(container);
  return Boolean(root?.querySelector("[data-line]"));
}
