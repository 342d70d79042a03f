import { GgufInsights, type Llama, readGgufFileInfo } from "node-llama-cpp";
import { z } from "zod";
import { CotlabError, messageOf } from "../../errors.ts";

/** The cache holds 16-bit floats. */
const CACHE_VALUE_BYTES = 2;

/** Some architectures give a count for each layer. */
const perLayer = z.union([z.number(), z.array(z.number())]).optional();

const ARCHITECTURE = z.object({
  context_length: z.coerce.number().positive(),
  block_count: z.coerce.number().positive(),
  embedding_length: z.coerce.number().positive(),
  attention: z
    .object({
      head_count: perLayer,
      head_count_kv: perLayer,
      key_length: z.number().optional(),
      value_length: z.number().optional(),
    })
    .default({}),
});

/** What a GGUF's header says, without its weights. */
export interface ModelFile {
  readonly path: string;
  readonly template: string;
  readonly contextLength: number;
  readonly layers: number;
  readonly heads: number;
  /** The length of a token's embedding. */
  readonly width: number;
  readonly vocabulary: number;
  readonly weightBytes: number;
  /** Cache for one token of one sequence. */
  readonly bytesPerToken: number;
  /** False for recurrent models, whose state cannot be taken back to an earlier token. */
  readonly canRewind: boolean;
  readonly insights: GgufInsights;
}

export async function readModelFile(path: string, llama: Llama): Promise<ModelFile> {
  const info = await readGgufFileInfo(path, { sourceType: "filesystem", logWarnings: false }).catch((error) => {
    throw new CotlabError(`${path} cannot be read as a GGUF file: ${messageOf(error)}\nDownload or convert it again.`);
  });
  const template: unknown = info.metadata.tokenizer?.chat_template;
  if (typeof template !== "string" || template === "") {
    throw new CotlabError(`${path} has no chat template. Use the instruct or chat version of the model.`);
  }
  const parsed = ARCHITECTURE.safeParse(info.architectureMetadata);
  if (!parsed.success) {
    const field = parsed.error.issues[0]?.path.join(".");
    throw new CotlabError(`${path} has no usable ${field} in its header. Use a GGUF of a language model.`);
  }
  const { block_count: layers, embedding_length: width, attention } = parsed.data;
  const total = (count: number | number[] = 0) =>
    Array.isArray(count) ? count.reduce((a, b) => a + b, 0) : count * layers;
  const heads = Math.max(1, ...[attention.head_count ?? 0].flat());
  const headBytes =
    ((attention.key_length ?? width / heads) + (attention.value_length ?? width / heads)) * CACHE_VALUE_BYTES;
  const insights = await GgufInsights.from(info, llama);
  return {
    path,
    template,
    contextLength: parsed.data.context_length,
    layers,
    heads,
    width,
    vocabulary: info.metadata.tokenizer.ggml?.tokens?.length ?? 0,
    weightBytes: insights.modelSize,
    bytesPerToken: total(attention.head_count_kv ?? attention.head_count) * headBytes,
    canRewind: !insights.isRecurrent && !insights.isHybrid,
    insights,
  };
}
