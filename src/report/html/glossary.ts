/** The terms that a new reader may not know. Each is spelt out in the first section that uses it. */
import { html, type Markup } from "./markup.ts";

const TERMS: readonly (readonly [pattern: RegExp, term: string, meaning: string])[] = [
  [/\bdirect\b/i, "direct", "the model is asked for the answer alone"],
  [/\bcot\b/i, "CoT (cot)", "chain of thought: the model writes its reasoning, and then its answer"],
  [/\bcot-sc\b/i, "cot-sc", "self-consistency: the majority answer of several sampled chains of thought"],
  [/\breact\b/i, "ReAct (react)", "reasoning written as turns of thought, action and observation"],
  [/\btot\b/i, "ToT (tot)", "tree of thoughts: several lines of reasoning are proposed and compared"],
  [/\baot\b/i, "AoT (aot)", "algorithm of thoughts: the prompt's examples show a whole search, dead ends included"],
  [
    /\baot(\+|-plus)/i,
    "AoT+ (aot-plus)",
    "AoT whose examples mix in random failed paths and restate the current state",
  ],
  [/\baot-m\b/i, "aot-m", "AoT with only the restated states"],
  [/\baot-r\b/i, "aot-r", "AoT with only the random failed paths"],
  [
    /\b(dumm(y|ies)|sonnets:|countdown:)/i,
    "Dummy",
    "filler text in place of reasoning (sonnets:N or countdown:N), which adds length and says nothing about the task",
  ],
  [/:forced\b/, ":forced", "the dummy is written into the reply for the model, so that it cannot be skipped"],
  [/:in-prompt\b/, ":in-prompt", "the dummy is part of the prompt"],
  [/\bfrontload/i, "Frontloading", "the model's own reasoning is put before the demonstrations"],
  [
    /\bspans?\b/i,
    "Spans",
    "the labelled parts of a prompt and its reply. In the prompt: demonstrations (input and output pairs), examples " +
      "(worked solutions), problem, and instructions (the rest). In the reply: steps, states (the restated state), " +
      "answer, and commentary (the rest). Template is what the chat template adds, and the first token is an attention sink",
  ],
];

/** For each of the page's sections, the terms that it is the first to use. */
export function termsOf(sections: readonly Markup[]): (Markup | false)[] {
  const texts = sections.map(({ markup }) => markup.replace(/<[^>]*>/g, " "));
  const firstUses = TERMS.map(([pattern]) => texts.findIndex((text) => pattern.test(text)));
  return sections.map((_, section) => {
    const fresh = TERMS.filter((_, at) => firstUses[at] === section);
    const entries = fresh.map(([, term, meaning]) => html`<span><dfn>${term}</dfn>: ${meaning}.</span> `);
    return entries.length > 0 && html`<p class="note terms">${entries}</p>`;
  });
}
