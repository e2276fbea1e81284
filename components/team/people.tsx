import { useRef, useState } from "react";
import { useMe } from "@/components/data/me";
import { usePeople } from "@/components/data/team";
import { Button } from "@/components/ui/button";
import { Confirmation } from "@/components/ui/confirmation";
import { Menu, MENU_ITEM } from "@/components/ui/menu";
import { ErrorNote } from "@/components/ui/notice";
import { describeRole, withArticle } from "@/components/ui/roles";
import { Section } from "@/components/ui/section";
import { BUILT_IN_OWNER, type Member, type Role } from "@/server/core/team";
import { NewLink, RoleSelect } from "./parts";

type RoleChange = { from: Role; to: Role };

function consequencesOf({ from, to }: RoleChange): string {
  return [
    `They become ${describeRole(to)}. Their tokens get that role too.`,
    to === "owner" && "They can then demote or remove any other owner but the built-in one.",
    from === "owner" && "They no longer see other people’s private runs, and their unused links stop working.",
    to === "viewer" && "Their attached agents and MCP clients are refused.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** An arrow key changes a select's value, so choosing a role saves nothing by itself. */
function RoleChoice({
  member: { id, name, role },
  onSave,
}: {
  member: Member;
  onSave: (role: Role) => Promise<unknown>;
}) {
  const me = useMe();
  const select = useRef<HTMLSelectElement>(null);
  const [change, setChange] = useState<RoleChange | null>(null);
  const [isConfirming, setConfirming] = useState(false);
  // Another owner's change replaces a choice that is not saved.
  const chosen = change?.from === role ? change.to : role;
  function confirm(): void {
    // A dialog gives the focus back to where it was, and Save will be gone by then.
    select.current?.focus();
    setConfirming(true);
  }
  function close(): void {
    setConfirming(false);
    setChange(null);
  }
  return (
    // Save follows the select for the keyboard, and shows to its left so that the select does not move.
    <div className="flex flex-row-reverse items-center gap-2">
      <RoleSelect
        ref={select}
        aria-label={`Role of ${name}`}
        value={chosen}
        // An owner who demoted themselves could not take that back.
        disabled={id === me.id}
        onRole={(to) => setChange({ from: role, to })}
      />
      {chosen !== role && (
        <Button size="form" look="tinted" aria-label={`Save the role of ${name}`} onClick={confirm}>
          Save…
        </Button>
      )}
      {isConfirming && change && (
        <Confirmation
          title={`Make ${name} ${withArticle(change.to)}?`}
          confirm={`Make them ${withArticle(change.to)}`}
          decline={`Keep them ${withArticle(change.from)}`}
          onConfirm={() => onSave(change.to)}
          onClose={close}
        >
          {consequencesOf(change)}
        </Confirmation>
      )}
    </div>
  );
}

export function People() {
  const me = useMe();
  const { list, remove, setRole, reset } = usePeople();
  const [leaving, setLeaving] = useState<Member | null>(null);
  return (
    <Section title="People" className="divide-y *:px-3 *:py-2">
      {list.data?.map((member) => {
        const { id, name, email } = member;
        const isBuiltIn = id === BUILT_IN_OWNER.id;
        const facts = [
          id === me.id && "You",
          email !== BUILT_IN_OWNER.email && email,
          isBuiltIn && "Built in, and always an owner",
        ];
        return (
          <div key={id} className="flex flex-wrap items-center justify-end gap-x-3 gap-y-2">
            <div className="min-w-32 flex-1 wrap-anywhere">
              <p className="font-medium">{name}</p>
              <p className="text-meta text-muted">{facts.filter(Boolean).join(" · ")}</p>
            </div>
            <div className="flex items-center gap-3">
              {!isBuiltIn && <RoleChoice member={member} onSave={(role) => setRole.mutateAsync({ id, role })} />}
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
            </div>
            {reset.data && reset.variables === id && <NewLink link={reset.data} />}
          </div>
        );
      })}
      <ErrorNote error={reset.error ?? list.error} />
      {leaving && (
        <Confirmation
          title={`Remove ${leaving.name}?`}
          confirm="Remove them"
          decline="Keep them"
          onConfirm={() => remove.mutateAsync(leaving.id)}
          onClose={() => setLeaving(null)}
        >
          They are signed out at once, and their tokens and links stop working. Their runs carry on, and the private
          ones are left to the owners.
        </Confirmation>
      )}
    </Section>
  );
}
