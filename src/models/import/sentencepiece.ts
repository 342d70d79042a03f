import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { CotlabError, messageOf } from "../../errors.ts";
import { readOptionalJson } from "../json-file.ts";
import { all, inMemory, messageIn, one } from "../protobuf.ts";
import type { TokenizerConfig } from "../tokenizer-config.ts";
import { AddedTokens, NORMAL_TOKEN } from "./byte-pairs.ts";
import { bool, text } from "./gguf-header.ts";
import { cannotImport } from "./refusal.ts";

/** Field numbers of `sentencepiece_model.proto`. */
const MODEL = { pieces: 1, trainer: 2, normalizer: 3 };
const PIECE = { text: 1, score: 2, type: 3 };
const TRAINER = { modelType: 3, whitespaceAsSuffix: 24, byteFallback: 35 };
const NORMALIZER = { charsmap: 2, addDummyPrefix: 3, removeExtraWhitespaces: 4 };
const BPE = 2;

function parse(bytes: Buffer) {
  const model = messageIn(inMemory(bytes));
  const pieces = all(model, MODEL.pieces).map((piece) => {
    const [text, score] = [one(piece, PIECE.text), one(piece, PIECE.score)];
    return {
      text: text ? bytes.toString("utf8", text.start, text.end) : "",
      score: score ? bytes.readFloatLE(score.start) : 0,
      type: one(piece, PIECE.type)?.value ?? NORMAL_TOKEN,
    };
  });
  const [trainer, normalizer] = [one(model, MODEL.trainer), one(model, MODEL.normalizer)];
  const charsmap = one(normalizer, NORMALIZER.charsmap);
  const known =
    one(trainer, TRAINER.modelType)?.value === BPE &&
    one(trainer, TRAINER.byteFallback)?.value === 1 &&
    !one(trainer, TRAINER.whitespaceAsSuffix)?.value &&
    one(normalizer, NORMALIZER.removeExtraWhitespaces)?.value === 0 &&
    charsmap?.start === charsmap?.end;
  return known ? { pieces, addsSpace: one(normalizer, NORMALIZER.addDummyPrefix)?.value !== 0 } : null;
}

/** Reads `tokenizer.model`, if it is of Llama 2's kind: BPE with byte fallback and no normalisation. */
export function readSentencePiece(folder: string, config: TokenizerConfig) {
  const path = join(folder, "tokenizer.model");
  let model: ReturnType<typeof parse>;
  try {
    model = parse(readFileSync(path));
  } catch (error) {
    throw new CotlabError(`${path} is not a SentencePiece model: ${messageOf(error)}.\nDownload it again.`);
  }
  if (model === null) throw cannotImport(path, "the import does not know this kind of SentencePiece model");
  const file = readOptionalJson(folder, "tokenizer.json", z.object({ added_tokens: AddedTokens.optional() }));
  return {
    pieces: new Map(model.pieces.entries()),
    added: file?.added_tokens ?? [],
    metadata: {
      "tokenizer.ggml.model": text("llama"),
      "tokenizer.ggml.pre": text("default"),
      "tokenizer.ggml.add_bos_token": bool(config.add_bos_token ?? true),
      "tokenizer.ggml.add_space_prefix": bool(config.add_prefix_space ?? model.addsSpace),
    },
  };
}
