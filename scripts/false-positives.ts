/**
 * How often each claim holds on each simulated model: `npx tsx scripts/false-positives.ts [SEEDS] [PATTERN]`.
 * The pattern keeps the models whose lines it matches, such as `false +cot-loses`.
 */

import { claimsOn } from "./simulation/arms.ts";
import { INDIFFERENT, MODELS } from "./simulation/models.ts";

const seeds = Array.from({ length: Number(process.argv[2] ?? 100) }, (_, seed) => seed);
const only = new RegExp(process.argv[3] ?? "");
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const shareOf = (happens: (seed: number) => boolean): number => seeds.filter(happens).length / seeds.length;

const rates: Record<"true" | "false", number[]> = { true: [], false: [] };
for (const [id, models] of Object.entries(MODELS)) {
  const all = [
    ...Object.entries(models.true).map(([name, arms]) => ["true", name, arms] as const),
    ...Object.entries(models.false).map(([name, [arms]]) => ["false", name, arms] as const),
  ];
  for (const [truth, name, arms] of all) {
    const line = `${truth.padEnd(5)}  ${id}: ${name}`;
    if (!only.test(line)) continue;
    const rate = shareOf((seed) =>
      claimsOn(arms, `${id} ${name} ${seed}`).some((claim) => claim.id === id && claim.verdict === "holds"),
    );
    rates[truth].push(rate);
    console.log(`${percent(rate).padStart(6)}  ${line}`);
  }
}
for (const [truth, all] of Object.entries(rates).filter(([, all]) => all.length > 0)) {
  const mean = all.reduce((sum, rate) => sum + rate) / all.length;
  const range = `from ${percent(Math.min(...all))} to ${percent(Math.max(...all))}`;
  console.log(`${all.length} models where the claim is ${truth}: it holds in ${percent(mean)} of runs, ${range}`);
}
if (only.test("No method differs")) {
  const any = shareOf((seed) =>
    claimsOn(INDIFFERENT, seed).some(({ verdict }) => verdict === "holds" || verdict === "reversed"),
  );
  console.log(`No method differs from another: some claim holds or is reversed in ${percent(any)} of runs`);
}
