// oxlint-disable-next-line import/no-unassigned-import -- the module starts to listen when it is loaded
import "@pierre/diffs/worker/worker.js";
