import { useState } from "react";
import { useMe } from "@/components/data/me";
import { usePeople } from "@/components/data/team";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Menu, MENU_ITEM } from "@/components/ui/menu";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import { BUILT_IN_OWNER, type Member } from "@/server/core/team";
import { NewLink, RoleSelect } from "./parts";

export function People() {
  const me = useMe();
  const { list, remove, setRole, reset } = usePeople();
  const [leaving, setLeaving] = useState<Member | null>(null);
  return (
    <Section title="People" className="divide-y *:px-3 *:py-2">
      {list.data?.map((member) => {
        const { id, name, email, role } = member;
        const isBuiltIn = id === BUILT_IN_OWNER.id;
        const facts = [
          id === me.id && "You",
          email !== BUILT_IN_OWNER.email && email,
          isBuiltIn && "Built in, and always an owner",
        ];
        return (
          <div key={id} className="flex flex-wrap items-center gap-x-3 gap-y-2">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p className="font-medium">{name}</p>
              <p className="text-meta text-muted">{facts.filter(Boolean).join(" · ")}</p>
            </div>
            {!isBuiltIn && (
              <RoleSelect
                aria-label={`Role of ${name}`}
                value={setRole.isPending && setRole.variables.id === id ? setRole.variables.role : role}
                // Owners cannot change their own role here: one slip of an arrow key would demote them for good.
                disabled={id === me.id}
                onRole={(next) => setRole.mutate({ id, role: next })}
              />
            )}
            <Menu label={`More for ${name}`}>
              <button type="button" className={MENU_ITEM} onClick={() => reset.mutate(id)}>
                Make a link that resets the password
              </button>
              {!isBuiltIn && (
                <button type="button" className={MENU_ITEM} onClick={() => setLeaving(member)}>
                  Remove…
                </button>
              )}
            </Menu>
            {reset.data && reset.variables === id && <NewLink link={reset.data} />}
          </div>
        );
      })}
      <ErrorNote error={setRole.error ?? reset.error ?? list.error} />
      {leaving && (
        <Dialog title={`Remove ${leaving.name}?`} onClose={() => setLeaving(null)}>
          <p className="text-secondary">
            They are signed out at once, and their tokens and links stop working. Their runs carry on, and the private
            ones are left to the owners.
          </p>
          <ErrorNote error={remove.error} className="mt-2" />
          <div className="mt-3 flex justify-end gap-2">
            <Button size="form" onClick={() => setLeaving(null)}>
              Keep them
            </Button>
            <Button
              size="form"
              look="primary"
              onClick={() => remove.mutate(leaving.id, { onSuccess: () => setLeaving(null) })}
            >
              Remove them
            </Button>
          </div>
        </Dialog>
      )}
    </Section>
  );
}
