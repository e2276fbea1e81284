import type { ComponentProps } from "react";
import { Field } from "@/components/ui/field";
import { Select } from "@/components/ui/select";

export function Audience(props: ComponentProps<"select">) {
  return (
    <Field label="Who sees it" wide>
      {(id) => (
        <Select id={id} {...props}>
          <option value="">Shared: everyone with an account</option>
          <option value="private">Private: you and the owners</option>
        </Select>
      )}
    </Field>
  );
}
