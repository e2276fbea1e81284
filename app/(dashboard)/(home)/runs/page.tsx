/** The runs are a pane of the dashboard. On a phone, they take the home screen's place at this address. */
export default function RunsPage() {
  return null;
}
