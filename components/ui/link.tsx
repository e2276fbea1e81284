import type { ComponentProps } from "react";

/** Next follows the History API, so this changes the page with no request. */
export const navigate = (path: string): void => history.pushState(null, "", path);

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
