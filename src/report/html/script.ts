import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packageFile } from "../../paths.ts";

const IMPORT = /^import \{[^}]*\} from "(\.[^"]+)";$/gm;

/**
 * The compiled modules of `browser/` as one script, each after those that it imports. They end up in one scope, so
 * they use plain named imports and exports only, and no two declare the same top-level name.
 */
export function pageScript(): string {
  const seen = new Set<string>();
  const modules: string[] = [];
  const add = (path: string): void => {
    if (seen.has(path)) return;
    seen.add(path);
    // A browser hashes the script with LF line ends, whatever the file has.
    const source = readFileSync(path, "utf8").replaceAll("\r\n", "\n");
    for (const [, imported = ""] of source.matchAll(IMPORT)) add(join(dirname(path), imported));
    modules.push(source.replace(IMPORT, "").replace(/^export /gm, ""));
  };
  add(packageFile("dist/report/html/browser/report-page.js"));
  return modules.join("\n");
}
