// A peer is a process with two arguments: its database's file, and the model's address.
export const [file, url] = process.argv.slice(2);

export const TOOL = {
  name: "report_progress",
  description: "Notes progress.",
  schema: { type: "object", properties: { message: { type: "string" } }, required: ["message"] },
};

/** Runs each list of prompts that it is sent side by side, and answers with the characters of each one's last reply. */
export function serve(run) {
  process.on("message", (prompts) => void Promise.all(prompts.map(run)).then((lengths) => process.send(lengths)));
  process.send("ready");
}
