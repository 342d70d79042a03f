import type { Ask, Completion } from "../core/method.ts";
import type { AnswerExtraction } from "../core/task.ts";
import type { StoredCall } from "../store/calls.ts";
import { Overflow } from "./transcript.ts";

/** Beyond the answer itself, for a model that says it in a sentence. */
const ROOM = 64;

/** Continues a reply with a lead-in, so that the model states its answer. Undefined where that does not fit. */
export async function extractAnswer(
  { messages, text, thinks, thinking }: StoredCall,
  { lead, stop }: AnswerExtraction,
  ask: Ask,
): Promise<Completion | undefined> {
  const plan = [
    { kind: "forced", text: text.trimEnd() + lead },
    { kind: "generate", stop },
  ] as const;
  try {
    return await ask({
      messages,
      plan,
      temperature: 0,
      room: ROOM,
      givenThinking: thinks || thinking !== "" ? thinking : undefined,
    });
  } catch (error) {
    if (error instanceof Overflow) return undefined;
    throw error;
  }
}
