export function UnreadDot() {
  return (
    <span title="Unread" className="size-1.5 shrink-0 rounded-full bg-accent-solid">
      <span className="sr-only">unread</span>
    </span>
  );
}
