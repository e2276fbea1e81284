import { Tiller } from "@/clients/typescript/src";
import { noise, plainImage, upload } from "@/test/support/attachments";
import { TOKEN } from "@/test/support/process";
import { noopCall } from "@/test/support/rig";
import { folderOf, openRig, type Size } from "./changes/repositories";
import { median, repeat, report, timed } from "./measure";
import { runTiller, stepTime, TIMES } from "./rig-timing";

/** Measures the ways to attach a file, what an image adds to each step, and the list behind `@`. */
export async function benchAttachments(): Promise<void> {
  const rig = await openRig();
  const client = new Tiller({ url: rig.server.url, token: TOKEN });
  const images = {
    small: await plainImage(1280, 720).png().toBuffer(),
    large: await noise(2800, 2000).png().toBuffer(),
  };
  const texts = { small: "A line of the log.\n".repeat(500), large: "A line of the log.\n".repeat(900_000) };
  const usual = async (work: () => Promise<unknown>) => median(await repeat(TIMES, () => timed(work)));

  const jobs: Record<string, (size: Size) => Promise<number>> = {
    "`POST /attachments`, a text": (size) => usual(() => upload(rig, "log.txt", texts[size])),
    "`POST /attachments`, an image": (size) => usual(() => upload(rig, "shot.png", images[size])),
    "The client's `upload`, an image": (size) => usual(() => client.upload("shot.png", images[size])),
    "`tiller run --attach`, an image": (size) => {
      rig.write("shot.png", images[size]);
      return usual(() => runTiller(rig, "run", "worker", rig.plan().prompt, "--attach", "shot.png"));
    },
    "A step whose history has the text": async (size) =>
      stepTime(rig, () => noopCall, { attachments: [await upload(rig, "log.txt", texts[size])] }),
    "A step whose history has the image": async (size) =>
      stepTime(rig, () => noopCall, { attachments: [await upload(rig, "shot.png", images[size])] }),
    "The names for `@`": (size) =>
      usual(() => rig.ok("GET", `/file-names?workspace=${encodeURIComponent(folderOf(rig, size))}`)),
  };

  try {
    const rows = [];
    for (const [job, time] of Object.entries(jobs)) {
      const small = await time("small");
      const large = await time("large");
      rows.push([job, small, large, large / small]);
    }
    report("Attachments, in ms", ["Job", "Small", "Large", "Ratio"], rows);
  } finally {
    await rig.close();
  }
}
