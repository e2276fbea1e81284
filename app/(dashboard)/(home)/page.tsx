/** The layout draws the home screen. */
export default function HomePage() {
  return null;
}
