/** The layout draws the start screen. A phone shows the inbox in its place, once there are tasks. */
export default function HomePage() {
  return null;
}
