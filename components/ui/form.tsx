import type { ComponentProps } from "react";
import { PASSWORD_LENGTH } from "@/server/core/team";
import { Field } from "./field";

/** A form that keeps its own values. On submit, `onValues` is given a function that reads a field by name. */
export function Form({
  onValues,
  ...props
}: ComponentProps<"form"> & { onValues: (value: (name: string) => string, form: HTMLFormElement) => void }) {
  return (
    // The "dialog" method sends nothing, so a submit before the scripts have loaded puts no password in the address.
    <form
      method="dialog"
      onSubmit={(event) => {
        event.preventDefault();
        const values = new FormData(event.currentTarget);
        const textOf = (name: string) => {
          const value = values.get(name);
          return typeof value === "string" ? value : "";
        };
        onValues(textOf, event.currentTarget);
      }}
      {...props}
    />
  );
}

export function Input({ label, ...props }: ComponentProps<"input"> & { label: string; name: string }) {
  return <Field label={label}>{(id) => <input id={id} required className="field" {...props} />}</Field>;
}

export const NameInput = ({ initially }: { initially?: string }) => (
  <Input label="Name" name="name" autoComplete="name" maxLength={64} defaultValue={initially} />
);

export const EmailInput = ({ initially }: { initially?: string }) => (
  <Input label="Email" name="email" type="email" autoComplete="username" defaultValue={initially} />
);

export const NewPasswordInput = () => (
  <Input
    label="New password"
    name="password"
    type="password"
    autoComplete="new-password"
    placeholder={`At least ${PASSWORD_LENGTH.min} characters`}
    minLength={PASSWORD_LENGTH.min}
  />
);
