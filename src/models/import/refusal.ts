import { CotlabError } from "../../errors.ts";

export const CONVERT = "Convert it with llama.cpp's convert_hf_to_gguf.py, or use a GGUF repository of the model.";

/** A guess about a tokenizer or RoPE gives fluent nonsense, so whatever the import does not know ends here. */
export function cannotImport(source: string, reason: string): CotlabError {
  return new CotlabError(`Cannot import ${source}: ${reason}.\n${CONVERT}`);
}
