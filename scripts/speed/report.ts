/**
 * Times the built `cotlab report` on 515,640 attempts: `npx tsx scripts/speed/report.ts [FORMAT] [DATABASE]`.
 * A database that is named is built once and kept.
 */
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packageFile } from "../../src/paths.ts";
import { buildLargeDatabase } from "./large-database.ts";

const PRINT_USAGE = "data:text/javascript,process.on('exit',()=>console.log(JSON.stringify(process.resourceUsage())))";

const folder = mkdtempSync(join(tmpdir(), "cotlab-speed-"));
const [format = "table", db = join(folder, "results.db")] = process.argv.slice(2);
try {
  if (!existsSync(db)) buildLargeDatabase(db);
  const output = join(folder, "report");
  const command = [packageFile("dist/cli/main.js"), "report", "--db", db, "--format", format, "-o", output];
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, ["--import", PRINT_USAGE, ...command]);
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new Error(String(stderr));
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(String(stdout));
  console.log(
    `${format}: ${seconds.toFixed(1)} s (${((userCPUTime + systemCPUTime) / 1e6).toFixed(1)} s of CPU), ` +
      `${Math.round(maxRSS / 1024)} MB at most, ${(statSync(output).size / 1e6).toFixed(1)} MB written`,
  );
} finally {
  rmSync(folder, { recursive: true });
}
