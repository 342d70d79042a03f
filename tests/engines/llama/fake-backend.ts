import { openChat } from "../../../src/engines/chat.ts";
import { MAX_PIECE_OUTPUTS } from "../../../src/engines/llama/backend.ts";
import { Scheduler } from "../../../src/engines/llama/scheduler.ts";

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
 * piece's only one, so the least slip of the scheduler changes the whole reply. Copies wait for the next evaluation.
 */
function fakeContext({ slots, capacity }, machine, log) {
  const lengths = Array(slots).fill(0);
  const caches = lengths.map(() => []);
  let copies = [];
  const context = {
    async evaluate(pieces) {
      if (pieces.length > 1 && log.batches.length >= machine.failAt && !log.failed) {
        log.failed = true;
        throw new Error("out of memory");
      }
      for (const [from, to] of copies) caches[to] = [...caches[from]];
      copies = [];
      log.batches.push(pieces);
      return pieces.flatMap(({ sequence, start, tokens, outputs }, index) => {
        if (start !== lengths[sequence] || start + tokens.length > capacity) throw new Error("bad position");
        if (index > 0 && (sequence !== pieces[index - 1].sequence + 1 || tokens.length > 1))
          throw new Error("bad batch");
        if (outputs > MAX_PIECE_OUTPUTS) throw new Error("too many outputs");
        const cache = caches[sequence];
        tokens.forEach((token, at) => {
          const alone = tokens.length === 1 && machine.canRewind;
          cache[start + at] = mix(cache[start + at - 1] ?? 1, token + (alone ? 1000 : 0));
        });
        lengths[sequence] += tokens.length;
        return cache.slice(lengths[sequence] - outputs, lengths[sequence]).map((hash) => {
          const logits = new Float32Array(128).fill(-50);
          for (let token = 97; token < 105; token++) logits[token] = mix(mix(hash, token), 1) / 2 ** 32;
          if (mix(hash, 5) % machine.meanReply === 0) logits[END] = 50;
          return logits;
        });
      });
    },
    async truncate(slot, length) {
      lengths[slot] = machine.canRewind ? length : 0;
      return lengths[slot];
    },
    close: async () => {},
  };
  if (!machine.canCopy) return context;
  return {
    ...context,
    copy(from, to) {
      copies.push([from, to]);
      lengths[to] = lengths[from];
    },
    save: (slot) => (copies.length > 0 ? null : caches[slot].slice(0, lengths[slot])),
    restore(slot, saved) {
      if (copies.length > 0) return false;
      if (lengths[slot] !== 0) throw new Error("restored into a used slot");
      caches[slot] = [...saved];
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
    ...settings,
  };
  const log = { batches: [], shapes: [], notes: [], order: [], results: [] };
  const backend = {
    tokenizer,
    async openContext(shape) {
      if (shape.slots * shape.capacity > machine.allocatable) return null;
      log.shapes.push(shape);
      return fakeContext(shape, machine, log);
    },
  };
  const resources = {
    window: 4000,
    pieceTokens: 64,
    batchCost: 300,
    bytesPerToken: 4,
    freeBytes: () => 1e9,
    slotsThatFit: async (capacity) => Math.floor(machine.cells / capacity),
    ...machine,
  };
  const arriving = [...requests];
  const settle = (id, result) => {
    if (log.results[id] !== undefined) throw new Error(`call ${id} was answered twice`);
    log.results[id] = result;
    arriving.push(...[follow(id, result) ?? []].flat());
  };
  const scheduler = new Scheduler(backend, chat, resources, {
    started: (id) => log.order.push(id),
    finished: settle,
    failed: settle,
    note: (note) => log.notes.push(note),
  });
  for (let turn = 0, id = 0; scheduler.busy || id < arriving.length; turn++) {
    for (; id < arriving.length && turn >= id * gap; id++) scheduler.add(id, arriving[id]);
    if (scheduler.busy) await scheduler.advance();
    if (turn > 1e6) throw new Error("the scheduler does not finish");
  }
  // The scheduler would take the errors above for a lack of memory.
  if (!log.failed && log.notes.some((note) => note.includes("failed"))) throw new Error("a batch was refused");
  return log;
}
