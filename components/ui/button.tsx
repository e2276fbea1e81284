import { clsx } from "clsx";
import type { ComponentProps } from "react";

const LOOKS = {
  plain: "border-edge bg-card hover:bg-chip",
  primary: "border-transparent bg-accent-solid text-white hover:brightness-110",
  tinted: "border-accent-solid bg-accent-tint text-accent hover:brightness-105",
  quiet: "border-transparent text-secondary hover:bg-chip hover:text-primary",
  link: "border-transparent text-accent hover:underline",
};

const SIZES = {
  small: "h-6 px-2 text-meta max-md:h-9",
  normal: "h-control px-2.5 text-meta",
  form: "h-field px-3 text-ui",
  wrapping: "min-h-control px-2.5 py-1 text-meta wrap-anywhere whitespace-normal!",
};

type Look = { look?: keyof typeof LOOKS; size?: keyof typeof SIZES; className?: string };

export const buttonClass = ({ look = "plain", size = "normal", className }: Look): string =>
  clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md border font-medium whitespace-nowrap disabled:pointer-events-none disabled:opacity-50 aria-disabled:cursor-progress aria-disabled:opacity-50",
    LOOKS[look],
    SIZES[size],
    className,
  );

type Props = ComponentProps<"button"> &
  Look & {
    /** The button's request is in flight, so it ignores clicks. Unlike a disabled button, it keeps the focus. */
    busy?: boolean;
  };

export function Button({ look, size, className, busy, onClick, ...props }: Props) {
  return (
    <button
      type="button"
      aria-disabled={busy || undefined}
      className={buttonClass({ look, size, className })}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...props}
    />
  );
}
