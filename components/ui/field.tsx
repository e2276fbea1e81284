import { useId, type ReactNode } from "react";

/** A label above a control. `children` is given the id to put on the control. */
export function Field({
  label,
  wide,
  children,
}: {
  label: string;
  wide?: boolean;
  children: (id: string) => ReactNode;
}) {
  const id = useId();
  return (
    <div className={wide ? "col-span-full" : "min-w-0"}>
      <label htmlFor={id} className="mb-1.5 block text-meta font-medium text-secondary">
        {label}
      </label>
      {children(id)}
    </div>
  );
}
