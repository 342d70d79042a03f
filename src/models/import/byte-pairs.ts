import { join } from "node:path";
import { z } from "zod";
import { readJsonFile } from "../json-file.ts";
import type { TokenizerConfig } from "../tokenizer-config.ts";
import { bool, list, text } from "./gguf-header.ts";
import { cannotImport, whereToGetGguf } from "./refusal.ts";

/** SentencePiece and GGUF number the kinds of token alike. */
export const NORMAL_TOKEN = 1;

const Step = z.object({
  type: z.string(),
  add_prefix_space: z.boolean().optional(),
  use_regex: z.boolean().default(true),
  individual_digits: z.boolean().optional(),
  pattern: z.object({ Regex: z.string().optional() }).optional(),
  behavior: z.string().optional(),
  invert: z.boolean().optional(),
});

const Processor = z.object({
  single: z.array(z.object({ SpecialToken: z.object({ id: z.string() }).optional() })).optional(),
});

export const AddedTokens = z.array(z.object({ id: z.int().nonnegative(), content: z.string(), special: z.boolean() }));

const TokenizerJson = z.object({
  added_tokens: AddedTokens.default([]),
  normalizer: z.object({ type: z.string(), normalizers: z.array(z.unknown()).optional() }).nullish(),
  pre_tokenizer: Step.extend({ pretokenizers: z.array(Step).optional() }).nullish(),
  post_processor: Processor.extend({ processors: z.array(Processor).optional() }).nullish(),
  model: z.object({
    type: z.literal("BPE"),
    vocab: z.record(z.string(), z.int().nonnegative()),
    merges: z.array(z.union([z.string(), z.tuple([z.string(), z.string()])])),
    byte_fallback: z.boolean().nullish(),
    ignore_merges: z.boolean().nullish(),
    dropout: z.number().nullish(),
    continuing_subword_prefix: z.string().nullish(),
    end_of_word_suffix: z.string().nullish(),
  }),
});

const LLAMA_3 = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
const TEKKEN = String.raw`[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** llama.cpp's name for each way of splitting text, which also fixes whether a whole-word token beats the merges. */
const PRE_TOKENIZERS = [
  { name: "smollm", steps: ["digits", "words"], ignoresMerges: false },
  { name: "gpt-2", steps: ["words"], ignoresMerges: false },
  { name: "llama-bpe", steps: [LLAMA_3, "bytes"], ignoresMerges: true },
  { name: "tekken", steps: [TEKKEN, "bytes"], ignoresMerges: true },
];

function describe(step: z.infer<typeof Step>): string | undefined {
  if (step.type === "Digits" && step.individual_digits) return "digits";
  if (step.type === "ByteLevel" && step.add_prefix_space === false) return step.use_regex ? "words" : "bytes";
  return step.type === "Split" && step.behavior === "Isolated" && !step.invert ? step.pattern?.Regex : undefined;
}

/** Reads a byte-level BPE `tokenizer.json`. */
export function readBytePairs(folder: string, config: TokenizerConfig) {
  const path = join(folder, "tokenizer.json");
  const file = readJsonFile(path, TokenizerJson, whereToGetGguf(path));
  const { model, normalizer, pre_tokenizer: pre, post_processor: post } = file;
  if (model.byte_fallback) throw cannotImport(path, "it is a SentencePiece tokenizer, and tokenizer.model is missing");
  if (normalizer && normalizer.normalizers?.length !== 0) throw cannotImport(path, "its tokenizer normalises text");
  const steps = (pre?.pretokenizers ?? (pre ? [pre] : [])).map(describe);
  const known = PRE_TOKENIZERS.find(
    (one) => JSON.stringify(one.steps) === JSON.stringify(steps) && one.ignoresMerges === Boolean(model.ignore_merges),
  );
  if (!known || model.dropout || model.continuing_subword_prefix || model.end_of_word_suffix) {
    throw cannotImport(path, "the import does not know its pre-tokenizer");
  }
  if (config.add_prefix_space) throw cannotImport(folder, "its tokenizer adds a space before the text");
  const merges = model.merges.map((merge) => (typeof merge === "string" ? merge : merge.join(" ")));
  // The token that the tokenizer puts before any text.
  const leading = (post?.processors ?? [post]).find((one) => one?.single)?.single?.[0]?.SpecialToken?.id;
  return {
    pieces: new Map(Object.entries(model.vocab).map(([text, id]) => [id, { text, score: 0, type: NORMAL_TOKEN }])),
    added: file.added_tokens,
    metadata: {
      "tokenizer.ggml.model": text("gpt2"),
      "tokenizer.ggml.pre": text(known.name),
      "tokenizer.ggml.merges": list(merges, "STRING"),
      "tokenizer.ggml.add_bos_token": bool(leading !== undefined && leading === config.bos_token),
      "tokenizer.ggml.add_space_prefix": bool(false),
    },
  };
}
