import { labelsOf } from "../../src/core/attention.ts";
import { joinText } from "../../src/core/text.ts";
import { labelTokens } from "../../src/engines/attention/labels.ts";
import { planProbe } from "../../src/engines/attention/probes.ts";
import { createReducer } from "../../src/engines/attention/reducer.ts";
import { seeded } from "../../src/random.ts";
import { scriptedModel } from "../support/scripted.ts";

const WORD = /\s*(?:\w+|\S)|\s+$/g;
const vocabulary = [];
const idOf = (word) => (vocabulary.includes(word) ? vocabulary.indexOf(word) : vocabulary.push(word) - 1);
const tokenizer = { encode: (text) => (text.match(WORD) ?? []).map(idOf), bytes: (id) => Buffer.from(vocabulary[id]) };
const tokenised = (text, spans) => ({ text, spans, offsets: [...text.matchAll(WORD)].map(({ index }) => index) });

/**
 * A model whose tokens are words, and which reads only its last message. `weight(distance, label, request)` is the
 * attention that a key gets. `cost({ label, distance, hidden })` is what a hidden or changed token takes from a
 * log-probability. `attended` records the requests.
 */
export function simulatedModel(script, { weight = () => 1, cost = () => 0 } = {}) {
  const attended = [];
  async function attend(request) {
    attended.push(request);
    const { reply, replySpans, queries } = request;
    const { content, spans } = joinText(["Go ", { spans: [], ...request.messages.at(-1) }]);
    const prompt = { ...tokenised(content, spans), contents: [{ start: 0, end: content.length }] };
    const written = tokenised(reply, replySpans);
    const tokens = labelTokens(prompt, written, queries);
    const labels = [...tokens.labels].map((label) => labelsOf(tokens)[label]);
    const reducer = createReducer(tokens);
    for (let position = tokens.promptTokens; position < labels.length; position++) {
      const row = labels.slice(0, position + 1).map((label, key) => weight(position - key, label, request));
      const total = row.reduce((a, b) => a + b);
      const weights = Float32Array.from(row, (value) => value / total);
      reducer.add({ layer: 0, firstQuery: position, queries: 1, keys: row.length, heads: 1, weights });
    }

    const ids = [...tokenizer.encode(content), ...tokenizer.encode(reply)];
    const conversation = { ...tokens, ids, reply, replyOffsets: written.offsets };
    const probes = [];
    for (const probe of request.probes ?? []) {
      let first;
      const evaluate = async ({ keep, hidden, tokens: fresh, scored }) => {
        first ??= keep + 1;
        const lost = labels
          .slice(0, first)
          .map((label, at) => ({ label, distance: first - at, hidden: hidden.includes(at) }))
          .filter(({ hidden }, at) => hidden || (at >= keep && fresh[at - keep] !== ids[at]));
        const drop = lost.reduce((sum, token) => sum + cost(token), 0);
        const rounding = 0.01 * seeded(reply, keep, hidden.length, fresh.join()).float();
        return { logprob: -1 - drop - rounding, likeliest: Array(scored).fill(Number(drop > 1)) };
      };
      probes.push(await planProbe(conversation, tokenizer, probe).run(evaluate));
    }
    return { ...reducer.finish(), probes };
  }
  return Object.assign(scriptedModel(script, { attend }), { attended });
}
