import { useSyncExternalStore, type ComponentProps } from "react";

const arrivals = new Map<string, number>();
const navigation = new EventTarget();

/** Next follows the History API, so this changes the page with no request. */
export function navigate(path: string): void {
  if (path !== location.pathname + location.search) history.pushState(null, "", path);
  arrivals.set(path, (arrivals.get(path) ?? 0) + 1);
  navigation.dispatchEvent(new Event("arrival"));
}

function subscribe(listener: () => void): () => void {
  navigation.addEventListener("arrival", listener);
  return () => navigation.removeEventListener("arrival", listener);
}

/** How often a link to this address has been followed. Back and Forward do not count. */
export const useArrivals = (path: string): number => useSyncExternalStore(subscribe, () => arrivals.get(path) ?? 0);

export const taskPath = (id: string, step?: number | null): string => `/tasks/${id}${step ? `?step=${step}` : ""}`;

export function Link({ href, children, ...props }: ComponentProps<"a"> & { href: string }) {
  return (
    <a
      href={href}
      onClick={(event) => {
        if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
        event.preventDefault();
        navigate(href);
      }}
      {...props}
    >
      {children}
    </a>
  );
}
