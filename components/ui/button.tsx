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
};

type Look = { look?: keyof typeof LOOKS; size?: keyof typeof SIZES; className?: string };

export const buttonClass = ({ look = "plain", size = "normal", className }: Look): string =>
  clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md border font-medium whitespace-nowrap disabled:pointer-events-none disabled:opacity-50",
    LOOKS[look],
    SIZES[size],
    className,
  );

export function Button({ look, size, className, ...props }: ComponentProps<"button"> & Look) {
  return <button type="button" className={buttonClass({ look, size, className })} {...props} />;
}
