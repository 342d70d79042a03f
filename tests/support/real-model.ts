import { locate } from "../../src/models/locate.ts";
import { parseSpec } from "../../src/models/spec.ts";
import { SILENT } from "../../src/progress.ts";

/** The GGUF of a real model, downloaded and imported into COTLAB_HOME on first use. */
export async function realModelPath(spec = "smollm2-135m") {
  const { weights } = await locate(parseSpec(spec), { progress: SILENT });
  return weights.files[0];
}
