import PQueue from "p-queue";
import { z } from "zod";
import { resolveModel } from "../engines/resolve.ts";
import { MESSAGES, readJsonLines } from "../json-lines.ts";
import { Caller } from "../runner/caller.ts";
import { EnginePool } from "../runner/engine-pool.ts";
import { checkedModel } from "../runner/model.ts";
import { openWidth } from "../runner/pace.ts";
import { prepareCall } from "../runner/request.ts";
import type { StoredCall } from "../store/calls.ts";
import { interruptSignal } from "./interrupt.ts";
import { printJsonLine, warn } from "./output.ts";
import { describeTokens, terminalProgress } from "./progress.ts";
import { type EngineFlags, engineOptionsOf, type RunFlags } from "./run-flags.ts";

interface Flags extends EngineFlags, Pick<RunFlags, "chatTemplate" | "offline"> {
  readonly model: string;
}

const describeCall = (call: StoredCall) => ({
  prompt_ids: call.tokens?.promptIds ?? null,
  // As in transformers, the ids include the token that ended the turn and the text does not.
  reply_ids: call.tokens?.replyIds.concat(call.endTokenId ?? []) ?? null,
  reply: call.text,
  stop: call.stop,
  thinking: call.thinking,
  prompt_tokens: call.promptTokens,
  output_tokens: call.outputTokens,
  evaluated_tokens: call.evaluatedTokens,
});

/** Prints greedy replies, which are not stored, in the order of the file. As many are in flight as in a run. */
export async function generateReplies(file: string, flags: Flags): Promise<void> {
  const lines = await readJsonLines(file, z.object({ messages: MESSAGES }));
  const signal = interruptSignal("The lines printed so far are whole; give the rest of the file to go on.");
  const progress = terminalProgress();
  const model = await resolveModel(flags.model, { progress, chatTemplate: flags.chatTemplate, offline: flags.offline });
  const target = checkedModel(model, flags.thinking, flags.context, progress);
  const caller = new Caller(new EnginePool(engineOptionsOf(flags), progress));
  const bar = progress.bar(model.label, lines.length, "items");
  let done = 0;
  const tick = () => bar.update(++done);
  // Each finished call starts the next, so that one long reply holds up the output but not the engine.
  const queue = new PQueue({ concurrency: openWidth(flags.parallel) });
  const settings = { maxTokens: flags.maxTokens, stopLoops: false, longestAnswer: 0 };
  const replies = lines.map(({ value }) => {
    const reply = queue.add(() => caller.call(prepareCall(value, target, settings, "")), { throwOnTimeout: true });
    reply.then(tick, tick);
    return reply;
  });
  try {
    bar.update(0);
    // Taken off the list one by one, so that a reply is freed once it has been printed.
    for (let reply = replies.reverse().pop(); reply; reply = replies.pop()) {
      const call = await reply;
      signal.throwIfAborted();
      await printJsonLine(describeCall(call));
    }
  } finally {
    queue.clear();
    bar.stop();
    await caller.pool.close();
  }
  warn(describeTokens(caller.totals));
}
