import { openChat } from "../../../src/engines/chat.ts";
import { MAX_CHUNK_OUTPUTS } from "../../../src/engines/llama/backend.ts";
import { Scheduler } from "../../../src/engines/llama/scheduler.ts";
import { shapeFor } from "../../../src/engines/llama/sizing.ts";
import { tuningFor } from "../../../src/engines/llama/tuning.ts";
import { answerOnHost } from "../../../src/engines/sampler.ts";

const END = 0;

/** One token a character. */
const tokenizer = {
  encode: (text) => [...Buffer.from(text)],
  bytes: (id) => Buffer.of(id),
  controlTokens: [],
  bos: null,
  bosText: "",
  eosText: "",
  isEnd: (id) => id === END,
};
const chat = openChat("{{ messages[0].content }}", tokenizer);

const mix = (hash, value) => (Math.imul(hash ^ (hash >>> 13) ^ value, 0x5bd1e995) + 7) >>> 0;

/**
 * A model that exaggerates llama.cpp: its logits are a hash of every cached token and of whether that token was its
 * chunk's only one, so the least slip of the scheduler changes the whole reply. Copies between separate caches wait for the next evaluation.
 */
function fakeContext({ slots, capacity, unified }, machine, log) {
  const lengths = Array(slots).fill(0);
  const caches = lengths.map(() => []);
  const cellsOf = (slot) => caches[slot].slice(0, lengths[slot]);
  function cellsInUse() {
    let count = 0;
    caches.forEach((cache, slot) => {
      for (let at = lengths[slot] - 1; at >= 0 && cache[at].seen !== log.batches.length; at--, count++) {
        cache[at].seen = log.batches.length;
      }
    });
    return count;
  }
  let copies = [];
  const refuse = (reason) => {
    log.refused = reason;
    throw new Error(reason);
  };
  const context = {
    async evaluate(chunks) {
      if (chunks.length > 1 && log.batches.length >= machine.failAt && !log.failed) {
        log.failed = true;
        throw new Error("out of memory");
      }
      for (const [from, to] of copies) caches[to] = [...caches[from]];
      copies = [];
      log.batches.push(chunks);
      const sizeOf = ({ tokens, padding }) => tokens.length + padding;
      if (chunks.reduce((sum, chunk) => sum + sizeOf(chunk), 0) > Math.max(slots, machine.chunkTokens + 2))
        refuse("too large");
      if (chunks.flatMap(({ queries }) => queries).length > slots + MAX_CHUNK_OUTPUTS) refuse("too many outputs");
      const answers = chunks.flatMap((chunk, index) => {
        const { sequence, start, tokens, queries, padding } = chunk;
        if (start !== lengths[sequence] || start + sizeOf(chunk) > capacity) refuse("bad position");
        const lined = sequence === chunks[0].sequence + index && sizeOf(chunk) === sizeOf(chunks[0]);
        if (!lined && !(unified && machine.canRewind)) refuse("bad batch");
        const cache = caches[sequence];
        [...tokens, ...Array(padding).fill(1)].forEach((token, at) => {
          const alone = sizeOf(chunk) === 1 && !unified;
          cache[start + at] = { hash: mix(cache[start + at - 1]?.hash ?? 1, token + (alone ? 1000 : 0)), seen: 0 };
        });
        lengths[sequence] += sizeOf(chunk);
        return queries.map((query, at) => {
          const { hash } = cache[start + tokens.length - queries.length + at];
          const logits = new Float32Array(128).fill(-50);
          for (let token = 97; token < 105; token++) logits[token] = mix(mix(hash, token), 1) / 2 ** 32;
          if (mix(hash, 5) % machine.meanReply === 0) logits[END] = 50;
          return answerOnHost(logits, query);
        });
      });
      if (unified && cellsInUse() > capacity) refuse("the cache is full");
      return answers;
    },
    async truncate(slot, length, checkpoint) {
      if (checkpoint !== undefined && checkpoint.length !== length) refuse("wrong checkpoint");
      // A sliding window's older cells may have been overwritten.
      const isLost = lengths[slot] - length > (machine.furthestRewind ?? Number.POSITIVE_INFINITY);
      lengths[slot] = (machine.canRewind || checkpoint) && !isLost ? length : 0;
      return lengths[slot];
    },
    close: async () => {},
  };
  if (!machine.canCopy) return context;
  return {
    ...context,
    checkpoint: (slot) => ({ length: lengths[slot] }),
    copy(from, to) {
      if (unified) caches[to] = [...caches[from]];
      else copies.push([from, to]);
      lengths[to] = lengths[from];
    },
    save: (slot) => (copies.length > 0 ? null : cellsOf(slot)),
    restore(slot, saved) {
      if (copies.length > 0) return false;
      if (lengths[slot] !== 0) refuse("restored into a used slot");
      caches[slot] = saved.map((cell) => ({ ...cell }));
      lengths[slot] = caches[slot].length;
      return true;
    },
  };
}

export const request = (content, more = {}) => ({
  messages: [{ role: "user", content }],
  plan: [{ kind: "generate" }],
  temperature: 0,
  seed: 0,
  maxTokens: 40,
  thinking: false,
  ...more,
});

/** Runs requests through the scheduler, one arriving every `gap` turns. `follow` may add one when a call finishes. */
export async function schedule(requests, { gap = 0, follow = () => undefined, ...settings } = {}) {
  const machine = {
    parallel: 8,
    cells: 1e9,
    allocatable: 1e9,
    canCopy: true,
    canRewind: true,
    meanReply: 30,
    chunkTokens: 64,
    ...settings,
  };
  const log = { batches: [], shapes: [], notes: [], order: [], results: [], finishedAt: [], partials: [] };
  const tokensOf = ({ slots, capacity, unified }) => (unified ? capacity : slots * capacity);
  const backend = {
    window: 4000,
    tuning: { ...tuningFor("cpu", ""), ...machine },
    batchCost: 300,
    exact: machine.cache !== "pooled",
    sequenceBytes: (tokens) => 4 * tokens,
    freeBytes: () => 1e9,
    moveLayersOff: async () => false,
    plan(demand) {
      const kind = { unified: machine.cache === "pooled", windowed: false };
      const shape = shapeFor(demand, kind, (shape) => tokensOf(shape) <= machine.cells);
      return shape && { ...shape, level: 0 };
    },
    async open(demand) {
      for (let plan = this.plan(demand); plan !== null; plan = this.plan(demand)) {
        if (tokensOf(plan) > machine.allocatable) machine.cells = Math.max(machine.allocatable, 0.7 * tokensOf(plan));
        else return log.shapes.push(plan) && { plan, context: fakeContext(plan, machine, log) };
      }
      return null;
    },
    ...machine,
  };
  const arriving = [...requests];
  const settle = (id, result) => {
    if (log.results[id] !== undefined) throw new Error(`call ${id} was answered twice`);
    log.results[id] = result;
    log.finishedAt[id] = log.batches.length;
    arriving.push(...[follow(id, result) ?? []].flat());
  };
  const scheduler = new Scheduler(backend, chat, {
    started: (id) => log.order.push(id),
    grew: (id, partial) => log.partials.push({ id, partial }),
    finished: settle,
    failed: settle,
    note: (note) => log.notes.push(note),
    processed: (tokens) => {
      log.processed = (log.processed ?? 0) + tokens;
    },
  });
  for (let turn = 0, id = 0; scheduler.busy || id < arriving.length; turn++) {
    for (; id < arriving.length && turn >= id * gap; id++) scheduler.add(id, arriving[id]);
    if (scheduler.busy) await scheduler.advance();
    if (turn > 1e5) throw new Error("the scheduler does not finish");
  }
  // The scheduler would take the errors above for a lack of memory.
  if (log.refused) throw new Error(`a batch was refused: ${log.refused}`);
  return log;
}
