import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Sampling } from "../../core/sampling.ts";
import { CotlabError, messageOf, UsageError } from "../../errors.ts";
import { float, ggufHeader, list, paddingAfter, text, uint } from "../../models/import/gguf-header.ts";
import { SILENT } from "../../progress.ts";
import type { Build } from "./builds.ts";
import { EngineProcess } from "./engine-process.ts";

const WIDTH = 64;
const [F32, UNKNOWN, CONTROL, BYTE] = [0, 2, 3, 6];

/** The one token that the model favours, and its logit. All others have 0. */
const FAVOURITE = { text: "y", token: "<0x79>", logit: 8 };

/** These bring the vocabulary to a multiple of 16, so that a sample in the graph has blocks to choose among. */
const FILLERS = Array.from({ length: 13 }, (_, index) => `<filler${index}>`);

/** Far above a GPU's rounding, and far below the error of reading the wrong numbers. */
const TOLERANCE = 0.01;

/** A driver may take minutes to compile a build for its GPU, once. A GPU that has hung never answers. */
const TRIAL_MINUTES = 10;

const MESSAGES = [{ role: "user", content: "Is this thing on?" }] as const;

/** A one-layer model that favours one token whatever it reads, and attends to all tokens equally. */
function testModel(): { file: Buffer; vocabulary: number } {
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
  const tokens = ["<unk>", "<s>", "</s>", ...bytes, ...FILLERS];
  const matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
  const shapes: [string, number[]][] = [
    ["token_embd", [tokens.length, WIDTH]],
    ["output", [tokens.length, WIDTH]],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name): [string, number[]] => [name, [WIDTH]]),
    ...matrices.map((name): [string, number[]] => [`blk.0.${name}`, [WIDTH, WIDTH]]),
  ];
  const tensors = shapes.map(([name, shape]) => {
    // Queries of zero make every attention score zero, whatever the positions do to the keys.
    const value = { "blk.0.attn_q": 0, output: 0, token_embd: 1, output_norm: 1 }[name] ?? 1 / WIDTH;
    const values = new Float32Array(shape.reduce((a, b) => a * b)).fill(value);
    const row = tokens.indexOf(FAVOURITE.token);
    if (name === "output") values.fill(FAVOURITE.logit / WIDTH, row * WIDTH, (row + 1) * WIDTH);
    return { name: `${name}.weight`, shape, type: F32, bytes: values.byteLength, data: Buffer.from(values.buffer) };
  });
  const metadata = {
    "general.architecture": text("llama"),
    "llama.context_length": uint(256),
    "llama.block_count": uint(1),
    "llama.embedding_length": uint(WIDTH),
    "llama.feed_forward_length": uint(WIDTH),
    "llama.attention.head_count": uint(1),
    "llama.attention.layer_norm_rms_epsilon": float(1e-5),
    "tokenizer.ggml.model": text("llama"),
    "tokenizer.ggml.tokens": list(tokens, "STRING"),
    "tokenizer.ggml.token_type": list(
      [UNKNOWN, CONTROL, CONTROL, ...bytes.map(() => BYTE), ...FILLERS.map(() => CONTROL)],
      "INT32",
    ),
    "tokenizer.chat_template": text("{% for message in messages %}{{ message.content }}:{% endfor %}"),
  };
  const data = tensors.flatMap(({ data }) => [data, Buffer.alloc(paddingAfter(data.length))]);
  return { file: Buffer.concat([ggufHeader(metadata, tensors), ...data]), vocabulary: tokens.length };
}

/** Measures something, and gives what it found and what it should have. */
type Measure = (child: EngineProcess<"open">, vocabulary: number) => Promise<[found: number, expected: number]>;

const MEASURES = {
  async generation(child, vocabulary) {
    const request = { messages: MESSAGES, seed: 0, maxTokens: 4, thinking: false };
    const plan = [{ kind: "score", text: "n" }, { kind: "generate" }] as const;
    const complete = (temperature: number, sampling?: Sampling) =>
      child.call<"complete">({ name: "complete", input: { ...request, ...sampling, plan, temperature } });
    // At 0.25 the favourite is as good as certain. At 2 it is not, unless the filter works.
    const results = await Promise.all([complete(0), complete(0.25), complete(2, { minP: 0.5 })]);
    const wrong = results.find(({ raw }) => raw !== FAVOURITE.text.repeat(request.maxTokens));
    if (wrong !== undefined)
      throw new CotlabError(`A test model wrote ${JSON.stringify(wrong.raw)} and not its favourite token.`);
    return [results[0].logprobs[0] ?? Number.NaN, -Math.log(Math.exp(FAVOURITE.logit) + vocabulary - 1)];
  },
  async attention(child) {
    const input = { messages: MESSAGES, thinking: false, reply: "Yes.", replySpans: [], queries: "reply" } as const;
    const { byHead, uniform } = await child.call<"attend">({ name: "attend", input });
    return [byHead[0] ?? Number.NaN, uniform[0] ?? Number.NaN];
  },
} satisfies Record<string, Measure>;

/** Runs the real engine on a model whose answers are known. Gives the reason if that fails, and otherwise null. */
export async function selfTest(build: Build, what: keyof typeof MEASURES = "generation"): Promise<string | null> {
  const folder = mkdtempSync(join(tmpdir(), "cotlab-trial-"));
  const path = join(folder, "test.gguf");
  const { file, vocabulary } = testModel();
  let child: EngineProcess<"open"> | undefined;
  let hung = false;
  const timer = setTimeout(() => {
    hung = true;
    void child?.close();
  }, TRIAL_MINUTES * 60_000);
  try {
    writeFileSync(path, file);
    // Both layers, however little memory seems free: a trial that ran on the CPU would prove nothing.
    const input = { build, path, options: { threads: 1, ...(build.device !== "cpu" && { gpuLayers: 2 }) } };
    const warnings: string[] = [];
    const progress = {
      ...SILENT,
      note: (note: string) => warnings.push(...(/^warning: (.*)/.exec(note)?.slice(1) ?? [])),
    };
    child = new EngineProcess<"open">({ first: () => ({ name: "open", input }), progress, trial: true });
    await child.ready;
    const [found, expected] = await MEASURES[what](child, vocabulary);
    // The engine warns when layers leave the GPU, and then gets the answers right on the CPU.
    if (warnings.length > 0)
      return `A test model did not stay on the GPU: an allocation or a batch failed. ${warnings[0]}`;
    if (Math.abs(found - expected) <= TOLERANCE * Math.abs(expected)) return null;
    return `A test of ${what} gave ${found} instead of ${expected}.`;
  } catch (error) {
    if (error instanceof UsageError) throw error;
    return hung ? `A test model gave no answer in ${TRIAL_MINUTES} minutes.` : messageOf(error);
  } finally {
    clearTimeout(timer);
    await child?.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
