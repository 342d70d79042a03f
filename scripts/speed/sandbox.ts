// Programs a second in the warm sandbox: the 250 true list functions, each on its 20 pairs.

import { openData } from "../../src/download/datasets.ts";
import { SILENT } from "../../src/progress.ts";
import { closeSandbox, runPython } from "../../src/sandbox/python.ts";

interface Row {
  function: string;
  train: { normal: { input: number[] }[] };
  test: { input: number[] }[];
}

const FILE = "HKUST-KnowComp/Robust-Rule-Induction/datasets/list_functions/list_functions.jsonl";
const lines = (await openData(SILENT).read(FILE)).trim().split("\n");
const rows = lines.map((line): Row => JSON.parse(line));

async function seconds(some: readonly Row[]): Promise<number> {
  const start = performance.now();
  for (const row of some) {
    const inputs = [...row.train.normal, ...row.test].map(({ input }) => input);
    await runPython(row.function, inputs);
  }
  return (performance.now() - start) / 1000;
}

console.log(`start: ${(await seconds(rows.slice(0, 1))).toFixed(1)} s`);
for (const pass of [1, 2, 3])
  console.log(`pass ${pass}: ${Math.round(rows.length / (await seconds(rows)))} programs/s`);
await closeSandbox();
