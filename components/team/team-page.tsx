import { Page } from "@/components/ui/page";
import { Invitations } from "./invitations";
import { People } from "./people";

export function TeamPage() {
  return (
    <Page
      title="Team"
      lead="A viewer watches. An operator starts, steers, answers and cancels. An owner also manages people, tokens and rules."
    >
      <div className="flex flex-col gap-8">
        <People />
        <Invitations />
      </div>
    </Page>
  );
}
