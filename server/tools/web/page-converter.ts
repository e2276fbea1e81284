import { parentPort, workerData } from "node:worker_threads";
import { toMarkdown } from "./markdown";

// The thread that `html.ts` starts for one page.
const { html, url } = workerData as { html: string; url: string };
// oxlint-disable-next-line unicorn/require-post-message-target-origin -- this is a thread's port, and not a window
parentPort?.postMessage(toMarkdown(html, url));
