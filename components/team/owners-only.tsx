import type { ReactNode } from "react";
import { useCan, useMe } from "@/components/data/me";
import { Notice } from "@/components/ui/notice";

/** Wraps a page that only owners can use. It spares others a page of errors; the API is what refuses them. */
export function OwnersOnly({ children }: { children: ReactNode }) {
  const { role } = useMe();
  return useCan("owner") ? children : <Notice title="This page is for owners">Your role is {role}.</Notice>;
}
