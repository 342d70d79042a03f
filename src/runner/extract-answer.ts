/** Asks the model for the answer that its reply did not state. */
import type { Model } from "../core/model.ts";
import type { Ask, Completion, Request } from "../core/request.ts";
import { ANSWER_LEAD, type AnswerExtraction } from "../core/task.ts";
import { message } from "../core/text.ts";
import type { StoredCall } from "../store/calls.ts";
import { Overflow } from "./caller.ts";

/** Tokens beyond the answer itself, for a model that says it in a sentence. In a new turn it may say more. */
const ROOM = { continued: 64, newTurn: 256 };

const REMINDER = "\n\nNow the answer alone, with no other words.";

function continuation({ messages, text, thinks, thinking }: StoredCall, { lead, stop }: AnswerExtraction): Request {
  // A model that has stated its answer in a sentence would otherwise copy that sentence.
  const reminder = lead.startsWith(ANSWER_LEAD) && /answer/i.test(text.slice(-300)) ? REMINDER : "";
  return {
    messages,
    plan: [
      { kind: "forced", text: text.trimEnd() + reminder + lead },
      { kind: "generate", stop },
    ],
    temperature: 0,
    room: ROOM.continued,
    givenThinking: thinks || thinking !== "" ? thinking : undefined,
  };
}

function newTurn({ messages, text }: StoredCall, { lead }: AnswerExtraction): Request {
  const question = `State the final answer that you came to, and nothing else. Start like this:\n\n${lead.trim()}`;
  // Some servers refuse an empty message.
  const reply = message("assistant", text.trim() || "…");
  return { messages: [...messages, reply, message("user", question)], temperature: 0, room: ROOM.newTurn };
}

/** The reply and its answer, from a new turn if the model cannot continue a reply. Undefined where that overflows. */
export async function extractAnswer(
  call: StoredCall,
  extraction: AnswerExtraction,
  { lacks }: Model,
  ask: Ask,
  hasAnswer: (reply: Completion) => boolean,
): Promise<Completion | undefined> {
  try {
    if (lacks.force === undefined) return await ask(continuation(call, extraction));
    const second = await ask(newTurn(call, extraction));
    // The model may give the answer without the label that it was asked to start with.
    const joined = ["\n\n", `${ANSWER_LEAD} `].map((lead) => ({
      ...second,
      text: call.text.trimEnd() + lead + second.text,
    }));
    return joined.find(hasAnswer);
  } catch (error) {
    if (error instanceof Overflow) return undefined;
    throw error;
  }
}
