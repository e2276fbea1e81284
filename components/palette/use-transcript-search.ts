import { useEffect, useEffectEvent, useState } from "react";
import { useSearch } from "@/components/data/reports";
import type { SearchHit } from "@/server/core/reports";

const SEARCH_DELAY_MS = 120;
const SHORTEST_QUERY = 2;

/** Searches the transcripts for what is being typed, once the typing pauses. */
export function useTranscriptSearch(query: string, open: (hit: SearchHit) => void) {
  const words = query.length >= SHORTEST_QUERY ? query : "";
  const [settled, setSettled] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setSettled(words), SEARCH_DELAY_MS);
    return () => clearTimeout(timer);
  }, [words]);
  const search = useSearch(settled);
  const hits = (words && search.data) || [];
  const isSearching = words !== "" && (words !== settled || search.isPlaceholderData || search.isPending);

  // The words for which Enter was pressed before their hits had come. Any further typing takes that back.
  const [entered, setEntered] = useState<string | null>(null);
  if (entered !== null && entered !== words) setEntered(null);
  const wanted = entered === words && !isSearching ? hits[0] : undefined;
  const openNow = useEffectEvent(open);
  useEffect(() => {
    if (wanted) openNow(wanted);
  }, [wanted]);

  return {
    hits,
    /** The hits are still those of earlier words. */
    isSearching,
    error: search.error ?? search.failureReason,
    hasOlder: words !== "" && search.hasNextPage,
    loadOlder: () => void search.fetchNextPage({ cancelRefetch: false }),
    open,
    openFirstWhenFound: () => setEntered(words),
  };
}

export type TranscriptSearch = ReturnType<typeof useTranscriptSearch>;
