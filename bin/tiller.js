#!/usr/bin/env node
import { existsSync } from "node:fs";
import { ensureNode, stop } from "./node.js";

await ensureNode();
const cli = new URL("../dist/cli.js", import.meta.url);
if (!existsSync(cli)) stop("Tiller is not built yet. Run: npm run build");
await import(cli.href);
