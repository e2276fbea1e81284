// npm run soak -- [SEED]
import { soak } from "@/test/support/soak";

const result = await soak({ tasks: 200, messages: 10_000, kills: 100, seed: Number(process.argv[2] ?? 1) });
console.table(result);
process.exitCode = result.lost + result.doubled + result.outOfOrder + result.unfinished > 0 ? 1 : 0;
