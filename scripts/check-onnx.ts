/**
 * Runs a real ONNX export of SmolLM2-135M-Instruct against transformers' replies, and its attention if it has any.
 *
 *   python -m onnxruntime_genai.models.builder -m HuggingFaceTB/SmolLM2-135M-Instruct -o OUT -p fp32 -e cpu
 *   npx tsx scripts/check-onnx.ts OUT [--threads N] [--gpu KIND] [--margin LOGITS]
 *
 * A reply may depart from the reference only where the two best logits are closer than --margin.
 */
import { isDeepStrictEqual, parseArgs } from "node:util";
import { resolveModel } from "../src/engines/resolve.ts";
import { SILENT } from "../src/progress.ts";
import { check, greedy, references } from "./reference-replies.ts";

const SHARE_TOLERANCE = 0.001;

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { threads: { type: "string" }, gpu: { type: "string" }, margin: { type: "string", default: "0.01" } },
});
const model = await resolveModel(positionals[0] ?? "", { progress: SILENT });
const engine = await model.open({ threads: Number(values.threads) || undefined, gpu: values.gpu }, SILENT);
console.log(model.label, model.quant, engine.describe());

for (const [line, { messages, prompt_ids, reply, reply_ids, margins, share }] of references().entries()) {
  if (margins) {
    const result = await engine.complete(greedy(messages));
    const ids = result.tokens?.replyIds ?? [];
    const departs = [...reply_ids, undefined].findIndex((id, step) => id !== ids[step]);
    const same = result.raw === reply;
    check(isDeepStrictEqual(result.tokens?.promptIds, prompt_ids), `${line}: the prompt's ${prompt_ids.length} tokens`);
    check(
      same || (margins[departs] ?? Number.NaN) < Number(values.margin),
      `${line}: the reply ${same ? "is identical" : `departs at token ${departs}, where the margin is ${margins[departs]}`}`,
    );
  } else if (share && model.lacks.attention === undefined) {
    const { received, promptTokens } = await engine.attend({
      messages,
      reply,
      thinking: false,
      replySpans: [],
      queries: "reply",
    });
    const sum = (from: number, to?: number) => received.slice(from, to).reduce((total, weight) => total + weight, 0);
    const errors = [
      sum(0, 1) - share.first_token,
      sum(1, promptTokens) - share.prompt,
      sum(promptTokens) - share.reply,
    ];
    const worst = Math.max(...errors.map(Math.abs));
    check(worst < SHARE_TOLERANCE, `${line}: the attention shares are within ${worst.toExponential(1)}`);
  }
}
await engine.close();
