import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { request } from "./http";

const isSupported = (): boolean => "serviceWorker" in navigator && "PushManager" in window;

const subscription = async () =>
  (await (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription()) ?? null;

async function turnOn(): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("The browser has blocked notifications from this site. Allow them in its settings.");
  await navigator.serviceWorker.register("/notifications.js");
  const [{ pushManager }, { publicKey }] = await Promise.all([navigator.serviceWorker.ready, request("GET /push")]);
  const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
  const { p256dh = "", auth = "" } = made.toJSON().keys ?? {};
  await request("POST /push", { body: { endpoint: made.endpoint, keys: { p256dh, auth } } }).catch(
    async (error: unknown) => {
      await made.unsubscribe();
      throw error;
    },
  );
}

export async function turnPushOff(): Promise<void> {
  const current = isSupported() ? await subscription() : null;
  if (!current) return;
  await request("DELETE /push", { body: { endpoint: current.endpoint } });
  await current.unsubscribe();
}

/** Web Push for this browser. */
export function usePush() {
  const queries = useQueryClient();
  const { data: state } = useQuery({
    queryKey: ["push"],
    queryFn: async (): Promise<"on" | "off" | "unsupported"> =>
      isSupported() ? ((await subscription()) ? "on" : "off") : "unsupported",
  });
  const toggle = useMutation({
    mutationFn: state === "on" ? turnPushOff : turnOn,
    onSettled: () => queries.invalidateQueries({ queryKey: ["push"] }),
  });
  return { state, toggle };
}

export const useTestNotification = () =>
  useMutation({ mutationFn: async () => (await request("POST /notifications/test")).items });
