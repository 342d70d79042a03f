// Disturbs real runs and checks that nothing is lost: npx tsx scripts/faults/main.ts [--seed N] [--kills N]
// It needs `npm run build`, bash and ps.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { pullModel } from "../../src/engines/resolve.ts";
import { SILENT } from "../../src/progress.ts";
import { seeded } from "../../src/random.ts";
import { SCENARIOS } from "./scenarios.ts";

const { values } = parseArgs({
  options: { seed: { type: "string", default: "0" }, kills: { type: "string", default: "50" } },
});
const kills = Number(values.kills);
const { path: gguf } = await pullModel("smollm2-135m", SILENT);
const folder = mkdtempSync(join(tmpdir(), "cotlab-faults-"));

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  try {
    console.log(
      `ok   ${name}: ${await scenario({ folder, gguf, items: 6, kills, random: seeded(name, values.seed) })}`,
    );
  } catch (error) {
    console.log(`FAIL ${name}, with its files in ${folder}:`, error);
    process.exitCode = 1;
  }
}
if (!process.exitCode) rmSync(folder, { recursive: true });
