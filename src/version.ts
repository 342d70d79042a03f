import { readFileSync } from "node:fs";
import { packageFile } from "./paths.ts";

export function cotlabVersion(): string {
  return JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;
}
