import { terminalProgress } from "../../src/cli/progress.ts";
import { UsageError } from "../../src/errors.ts";
import { locate } from "../../src/models/locate.ts";
import { parseSpec } from "../../src/models/spec.ts";
import { randomModel } from "./random-model.ts";

/** The GGUF file that cotlab runs for a model spec, downloaded if need be, so that the peers get the very same one. */
export async function ggufOf(spec: string): Promise<string> {
  if (spec === "random-8b" || spec === "random-tiny") return randomModel(spec);
  const parsed = parseSpec(spec);
  const located = parsed.kind === "server" ? undefined : await locate(parsed, { progress: terminalProgress() });
  const file = located?.weights.format === "gguf" ? located.weights.files[0] : undefined;
  if (file === undefined) throw new UsageError("This needs a model that runs as a GGUF file. Choose another --model.");
  return file;
}
