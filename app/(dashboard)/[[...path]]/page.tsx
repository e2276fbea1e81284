/** The shell reads the address itself, so that moving between tasks needs no server and works while offline. */
export default function DashboardPage() {
  return null;
}
