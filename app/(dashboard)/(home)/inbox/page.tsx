/** The inbox is a pane of the dashboard. Where not all panes fit, it takes the home screen's place at this address. */
export default function InboxPage() {
  return null;
}
