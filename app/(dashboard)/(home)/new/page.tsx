/** The layout draws the home screen, and at this address puts the focus in its prompt. */
export default function NewTaskPage() {
  return null;
}
