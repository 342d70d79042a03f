/** Writes datasets/clusters.json from the tasks themselves: npx tsx scripts/write-clusters.ts */
import { writeFileSync } from "node:fs";
import { openData } from "../src/download/datasets.ts";
import { CLUSTERS_FILE } from "../src/library/clusters.ts";
import { findTask } from "../src/library/registry.ts";
import { SILENT } from "../src/progress.ts";

const TASKS = ["1d-arc", "scan", "cogs", "salt", "easy-lists", "blocksworld", "logistics"];

const firsts: Record<string, number[]> = {};
for (const name of TASKS) {
  const clusters = (await (await findTask(name)).load(openData(SILENT))).map(({ cluster }) => cluster);
  firsts[name] = clusters.map((cluster) => clusters.indexOf(cluster));
}
writeFileSync(CLUSTERS_FILE, JSON.stringify(firsts));
