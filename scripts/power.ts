/** How often each claim holds on a simulated model with its paper's effect: `npx tsx scripts/power.ts [SEEDS] [PRESET]`. */

import { groupBy } from "../src/analysis/group.ts";
import { claimsOn, PAPERS } from "./simulation/arms.ts";
import { PAPER_EFFECTS } from "./simulation/paper-effects.ts";

const [count = "100", only] = process.argv.slice(2);
const seeds = Array.from({ length: Number(count) }, (_, seed) => seed);

for (const [preset, model] of Object.entries(PAPER_EFFECTS).filter(([name]) => only === undefined || name === only)) {
  const runs = seeds.flatMap((seed) =>
    claimsOn(model, `${preset} ${seed}`).filter(({ verdict }) => verdict !== "not run"),
  );
  for (const { id } of PAPERS.flatMap(({ claims }) => claims).filter((claim) => claim.preset === preset)) {
    const failed = runs.filter((claim) => claim.id === id && claim.verdict !== "holds");
    const held = runs.filter((claim) => claim.id === id).length - failed.length;
    const [commonest] = groupBy(failed, ({ why }) => why?.slice(0, 20)).sort((a, b) => b.length - a.length);
    console.log(`${((100 * held) / seeds.length).toFixed(0).padStart(4)}%  ${id}  ${commonest?.[0].reason ?? ""}`);
  }
}
