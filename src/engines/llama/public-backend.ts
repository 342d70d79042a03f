import {
  type ControlledEvaluateInputItem,
  getLlama,
  type LlamaContext,
  LlamaLogLevel,
  type LlamaModel,
  type Token,
} from "node-llama-cpp";
import { CotlabError, messageOf } from "../../errors.ts";
import { answerOnHost, isGreedy } from "../sampler.ts";
import { byteLevelBytes, type Tokenizer } from "../tokenizer.ts";
import {
  type Chunk,
  type Context,
  cpuFeaturesIn,
  loadFailure,
  type Runtime,
  type Weights,
  type WeightsOptions,
} from "./backend.ts";
import type { Build } from "./builds.ts";
import { CHUNK_SLACK } from "./prefill.ts";

// `Token` is node-llama-cpp's brand on a number, hence the casts to it in this file.

/** A sequence that fills up erases its own beginning, so it is given more room than the scheduler uses. */
const SLACK_TOKENS = 256;

/** Spelled out, because the defaults are top-k 40 and top-p 0.95. No penalty applies unless one is given. */
const UNFILTERED = { temperature: 0, topK: 0, topP: 1, minP: 0, seed: 0 };

/** node-llama-cpp detokenises to strings, which loses parts of characters, so the bytes come from the vocabulary. */
export function publicTokenizer(model: LlamaModel): Tokenizer {
  const { tokens, model: kind } = model.fileInfo.metadata.tokenizer.ggml;
  const controlTokens = tokens.filter((_, id) => {
    const attributes = model.getTokenAttributes(id as Token);
    return attributes.control || attributes.unknown;
  });
  return {
    controlTokens,
    bos: model.tokens.shouldPrependBosToken ? model.tokens.bos : null,
    bosText: model.tokens.bosString ?? "",
    eosText: model.tokens.eosString ?? "",
    isEnd: (id) => model.isEogToken(id as Token),
    encode: (text, control) => model.tokenize(text, control),
    bytes(id) {
      const text = tokens[id] ?? "";
      const attributes = model.getTokenAttributes(id as Token);
      if (attributes.control || attributes.unknown || attributes.userDefined) return Buffer.from(text);
      if (attributes.byte) return Buffer.from(text.slice("<0x".length, -1), "hex");
      if (!attributes.normal) return Buffer.alloc(0);
      return kind === "gpt2" ? byteLevelBytes(text) : Buffer.from(text.replaceAll("▁", " "));
    },
  };
}

function contextOf(context: LlamaContext): Context {
  const vocabulary = context.model.fileInfo.metadata.tokenizer.ggml.tokens.length;
  const sequences = Array.from({ length: context.totalSequences }, () => context.getSequence());
  const sequenceAt = (slot: number) => {
    const sequence = sequences[slot];
    if (sequence === undefined) throw new RangeError(`There is no slot ${slot}`);
    return sequence;
  };

  async function evaluate({ sequence, tokens, queries, padding = 0 }: Chunk): Promise<number[]> {
    const first = tokens.length - queries.length;
    const input = ([...tokens, ...Array(padding).fill(tokens.at(-1))] as Token[]).map(
      (token, index): ControlledEvaluateInputItem => {
        const query = queries[index - first];
        if (query === undefined) return token;
        return [token, { generateNext: { token: isGreedy(query), logits: !isGreedy(query), options: UNFILTERED } }];
      },
    );
    const results = await sequenceAt(sequence).controlledEvaluate(input);
    return queries.map((query, index) => {
      const next = results[first + index]?.next;
      if (next?.token != null) return next.token;
      if (next?.logits?.size !== vocabulary) throw new Error("node-llama-cpp did not return the logits");
      const logits = new Float32Array(vocabulary);
      for (const [token, logit] of next.logits) logits[token] = logit;
      return answerOnHost(logits, query);
    });
  }

  return {
    // Started together and in order, the chunks reach llama.cpp as one batch.
    evaluate: async (chunks) => (await Promise.all(chunks.map(evaluate))).flat(),
    async truncate(slot, length) {
      const sequence = sequenceAt(slot);
      await sequence.adaptStateToTokens(sequence.contextTokens.slice(0, length), false);
      return sequence.nextTokenIndex;
    },
    close: () => context.dispose(),
  };
}

function publicWeights(model: LlamaModel, { tuning, threads }: WeightsOptions): Weights {
  return {
    pointer: null,
    tokenizer: () => publicTokenizer(model),
    suitsUnified: () => false,
    openContext: ({ slots, capacity, windowed }) =>
      model
        .createContext({
          sequences: slots,
          contextSize: capacity + SLACK_TOKENS,
          batchSize: Math.max(tuning.chunkTokens + CHUNK_SLACK, slots),
          threads,
          flashAttention: tuning.flash === "on" ? "auto" : false,
          swaFullCache: !windowed,
          // The scheduler has checked the memory, and a context that shrank by itself would lose tokens.
          ignoreMemorySafetyChecks: true,
          failedCreationRemedy: false,
        })
        .then(contextOf, () => null),
    close: () => model.dispose(),
  };
}

/** Uses only node-llama-cpp's public API: the same replies, more slowly, since it cannot copy a sequence. */
export async function publicRuntime({ device }: Build, withoutLibllama: string): Promise<Runtime> {
  let firstError = "";
  const appleSilicon = process.platform === "darwin" && process.arch === "arm64";
  const llama = await getLlama({
    gpu: device !== "cpu" ? device : appleSilicon && "metal",
    // Building would download and compile llama.cpp in the middle of a run.
    build: "never",
    progressLogs: false,
    // No limit of its own: each context says how many threads it takes.
    maxThreads: 0,
    logLevel: LlamaLogLevel.error,
    logger(_, message) {
      firstError ||= message.trim();
    },
  }).catch((error) => {
    const fix = `Run \`cotlab build --gpu ${device === "cpu" ? "off" : device}\`.`;
    throw new CotlabError(`llama.cpp does not load on this machine (${withoutLibllama}; ${messageOf(error)}).\n${fix}`);
  });
  const load = (modelPath: string, more: { vocabOnly: true } | { gpuLayers: number }) =>
    llama.loadModel({ modelPath, ignoreMemorySafetyChecks: true, ...more }).catch(async (error) => {
      // The log reaches JavaScript a little after the call that failed.
      await new Promise((resolve) => setTimeout(resolve, 50));
      throw loadFailure(modelPath, firstError || messageOf(error));
    });
  return {
    lib: null,
    withoutLibllama,
    cpuFeatures: cpuFeaturesIn(llama.systemInfo),
    async gpus() {
      if (device === "cpu") return { names: [], free: 0, shared: false };
      const { free, unifiedSize } = await llama.getVramState();
      return { names: await llama.getGpuDeviceNames(), free, shared: unifiedSize > 0 };
    },
    loadTokenizer: async (path) => publicTokenizer(await load(path, { vocabOnly: true })),
    loadWeights: async (path, options) => publicWeights(await load(path, { gpuLayers: options.gpuLayers }), options),
  };
}
