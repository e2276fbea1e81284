import { Field } from "@/components/ui/field";
import { withInvisiblesShown } from "@/components/ui/format";
import { Select } from "@/components/ui/select";
import type { Safeguards, Wanted } from "./use-safeguards";

type Props = Safeguards & { onChange: (wanted: Partial<Wanted>) => void };

export function CheckoutChoice({ repository, always, isolated, base, onChange }: Props) {
  const hasNoRepository = repository === null;
  const others = (repository?.branches ?? [base]).filter(
    (name) => name && (name !== repository?.current || name === base),
  );
  return (
    <>
      <Field label="Where it makes changes" wide={!isolated}>
        {(id) => (
          <Select
            id={id}
            disabled={always || hasNoRepository}
            value={isolated ? "worktree" : "shared"}
            onChange={({ target }) => onChange({ isolation: target.value })}
          >
            <option value="shared">In the working folder</option>
            {(always || !hasNoRepository) && <option value="worktree">In a checkout of its own</option>}
          </Select>
        )}
      </Field>
      {isolated && (
        <Field label="Branch to start from">
          {(id) => (
            <Select id={id} value={base} onChange={({ target }) => onChange({ base: target.value })}>
              <option value="">
                {repository?.current ? withInvisiblesShown(repository.current) : "What the folder has checked out"}
              </option>
              {others.map((name) => (
                <option key={name} value={name}>
                  {withInvisiblesShown(name)}
                </option>
              ))}
            </Select>
          )}
        </Field>
      )}
      <p className="col-span-full -mt-2.5 text-meta text-muted">
        {always && "This agent always works in a checkout. "}
        {hasNoRepository
          ? "A checkout needs a git repository with a commit, and this folder is in none."
          : isolated
            ? "A checkout is a copy of the branch’s last commit, without your uncommitted changes. Your files stay as they are until you merge."
            : "It edits your files directly. You can review and revert its changes."}
      </p>
    </>
  );
}
