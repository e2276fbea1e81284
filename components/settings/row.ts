/** A row of what Tiller has found: an icon, a name, a few words, and its buttons. */
export const ROW = "grid min-h-9 grid-cols-[auto_5.5rem_minmax(0,1fr)_auto] items-center gap-x-2 border-b pr-1 pl-3";
