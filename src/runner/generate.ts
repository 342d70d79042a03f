import type { EngineOptions, EngineResult } from "../core/engine.ts";
import type { Model } from "../core/model.ts";
import type { Message } from "../core/text.ts";
import type { Progress } from "../progress.ts";
import { checkModel, participant } from "./jobs.ts";
import { engineRequest, prepareCall } from "./request.ts";
import { openWidth } from "./work.ts";

export interface GenerateOptions extends EngineOptions {
  readonly maxTokens?: number;
  readonly thinking?: boolean;
}

/** Greedy replies from the bare engine, in the order of the conversations, with as many in flight as a run has. */
export async function* generate(
  model: Model,
  conversations: readonly (readonly Message[])[],
  { maxTokens, thinking, ...options }: GenerateOptions,
  progress: Progress,
): AsyncGenerator<EngineResult> {
  checkModel(model, thinking, options.context, progress);
  const speaker = participant(model, thinking, options.context);
  const engine = await model.open(options, progress);
  const bar = progress.bar(model.label, conversations.length, "items");
  const started = new Map<number, Promise<EngineResult>>();
  const inFlight = new Map<string, Promise<EngineResult>>();
  let next = 0;
  let done = 0;
  let stopped = false;

  // Each finished call starts the next, so that one long reply holds up the output but not the engine.
  const startNext = (): void => {
    const messages = conversations[next];
    if (messages === undefined || stopped) return;
    const { call } = prepareCall({ messages }, speaker, { maxTokens, longestAnswer: 0 }, "");
    const twin = inFlight
      .get(call.key)
      ?.then((result) => ({ ...result, evaluatedTokens: 0, reusedTokens: result.promptTokens }));
    const result = twin ?? engine.complete(engineRequest(call)).finally(() => inFlight.delete(call.key));
    if (twin === undefined) inFlight.set(call.key, result);
    started.set(next++, result);
    const finished = () => {
      bar.update(++done);
      startNext();
    };
    result.then(finished, finished);
  };

  try {
    bar.update(0);
    for (let open = 0; open < openWidth(options.parallel); open++) startNext();
    for (const [index, result] of started) {
      yield await result;
      started.delete(index);
    }
  } finally {
    stopped = true;
    bar.stop();
    await engine.close();
  }
}
