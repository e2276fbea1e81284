import { Notice } from "@/components/ui/notice";

export function NoSuchPage() {
  return <Notice title="There is no such page">Check the address.</Notice>;
}
