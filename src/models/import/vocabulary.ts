import { existsSync } from "node:fs";
import { join } from "node:path";
import { isControl, readEndIds, readTokenizerConfig, type TokenizerConfig } from "../tokenizer-config.ts";
import { readBytePairs } from "./byte-pairs.ts";
import { list, type Metadata, text, uint } from "./gguf-header.ts";
import { cannotImport, quoted } from "./refusal.ts";
import { readSentencePiece } from "./sentencepiece.ts";

const TYPE = { control: 3, userDefined: 4, unused: 5 };
/** What llama.cpp's converter gives to tokens that SentencePiece did not score. */
const SCORE = { added: -1000, padding: -10_000 };

function specialIds(folder: string, config: TokenizerConfig, tokens: readonly string[]): Metadata {
  const metadata: Metadata = {};
  const { bos_token: bos, eos_token: eos, unk_token: unknown, pad_token: padding } = config;
  if (!eos) throw cannotImport(folder, "its tokenizer names no end token");
  for (const [role, token] of Object.entries({ bos, eos, unknown, padding })) {
    if (!token) continue;
    if (!tokens.includes(token))
      throw cannotImport(folder, `its ${role} token ${quoted(token)} is not in its vocabulary`);
    metadata[`tokenizer.ggml.${role}_token_id`] = uint(tokens.indexOf(token));
  }
  // Beside EOS, GGUF has keys for two more end tokens: EOT and EOM.
  const others = [...new Set(readEndIds(folder))].filter((id) => tokens[id] !== undefined && tokens[id] !== eos);
  if (others.length > 2) throw cannotImport(folder, `it has ${others.length + 1} end tokens, and GGUF has room for 3`);
  for (const [index, id] of others.entries()) metadata[`tokenizer.ggml.${index ? "eom" : "eot"}_token_id`] = uint(id);
  return metadata;
}

/** The tokenizer and chat template of a transformers folder, as GGUF metadata with `size` tokens. */
export function readVocabulary(folder: string, size: number): Metadata {
  const config = readTokenizerConfig(folder);
  const scored = existsSync(join(folder, "tokenizer.model"));
  if (!scored && !existsSync(join(folder, "tokenizer.json"))) {
    throw cannotImport(folder, "it has neither tokenizer.json nor tokenizer.model");
  }
  const { pieces, added, metadata } = (scored ? readSentencePiece : readBytePairs)(folder, config);
  const configured = Object.entries(config.added_tokens_decoder ?? {}).map(([id, token]) => ({
    id: Number(id),
    ...token,
  }));
  for (const { id, content, special } of [...added, ...configured]) {
    const control = isControl({ content, special });
    const type = control ? TYPE.control : TYPE.userDefined;
    pieces.set(id, { text: control ? content : content.replaceAll("▁", " "), score: SCORE.added, type });
  }
  for (const id of pieces.keys()) {
    if (id >= size) throw cannotImport(folder, `its tokenizer has token ${id}, and its weights only ${size} tokens`);
  }
  const all = Array.from(
    { length: size },
    (_, id) => pieces.get(id) ?? { text: `[PAD${id}]`, score: SCORE.padding, type: TYPE.unused },
  );
  const tokens = all.map((piece) => piece.text);
  const types = all.map((piece) => piece.type);
  const scores = all.map((piece) => piece.score);
  return {
    ...metadata,
    "tokenizer.ggml.tokens": list(tokens, "STRING"),
    "tokenizer.ggml.token_type": list(types, "INT32"),
    ...(scored && { "tokenizer.ggml.scores": list(scores, "FLOAT32") }),
    ...specialIds(folder, config, tokens),
    "tokenizer.chat_template": text(config.chat_template),
  };
}
