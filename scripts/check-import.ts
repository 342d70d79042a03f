/**
 * Compares the import of a safetensors folder with llama.cpp's own conversion of it, tensor by tensor and key by key.
 *
 *   python convert_hf_to_gguf.py DIR --outtype q8_0 --outfile reference.gguf
 *   npx tsx scripts/check-import.ts DIR:q8_0 reference.gguf
 */
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { gguf } from "@huggingface/gguf";
import { pullModel } from "../src/engines/resolve.ts";
import { SILENT } from "../src/progress.ts";

async function read(path: string) {
  const { metadata, tensorInfos, tensorDataOffset } = await gguf(resolve(path), { allowLocalFile: true });
  const data = readFileSync(path).subarray(Number(tensorDataOffset));
  const tensors = tensorInfos.map(({ name, shape, dtype, offset }, index) => {
    const bytes = data.subarray(Number(offset), Number(tensorInfos[index + 1]?.offset ?? data.length));
    return [name, { shape, dtype, bytes }] as const;
  });
  // The rest of general.* is the model's name, licence and the like, which the import leaves out on purpose.
  const keys = Object.entries(metadata).filter(([key]) =>
    /^(llama|tokenizer)\.|^general\.(architecture|file_type)/.test(key),
  );
  return { tensors: new Map<string, unknown>(tensors), keys: new Map<string, unknown>(keys) };
}

const [spec, reference] = process.argv.slice(2);
if (spec === undefined || reference === undefined) throw new Error("Usage: check-import.ts MODEL REFERENCE.gguf");
const ours = await read((await pullModel(spec, SILENT)).path);
const theirs = await read(reference);

for (const part of ["tensors", "keys"] as const) {
  const names = [...new Set([...ours[part].keys(), ...theirs[part].keys()])];
  const different = names.filter((name) => !isDeepStrictEqual(ours[part].get(name), theirs[part].get(name)));
  console.log(`${names.length - different.length} of ${names.length} ${part} are identical`);
  for (const name of different) {
    const only = !ours[part].has(name) ? "only in the reference" : !theirs[part].has(name) && "only in the import";
    console.log(`  ${name}: ${only || "differs"}`);
    if (part === "tensors" || !only) process.exitCode = 1;
  }
}
