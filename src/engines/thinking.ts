import type { Model } from "../core/model.ts";
import { type ChatTemplate, openChatTemplate, type RenderedPrompt } from "./chat-template.ts";

export interface ThinkingTags {
  readonly open: string;
  readonly close: string;
  /** What the model writes between `close` and its answer. */
  readonly gap: string;
}

const THINK: ThinkingTags = { open: "<think>", close: "</think>", gap: "\n\n" };

/** Each way of marking thinking, after the text by which a template shows that its model uses it. */
const FORMATS: readonly (readonly [sign: string, tags: ThinkingTags])[] = [
  ["</think>", THINK],
  ["<think>", THINK],
  ["[/THINK]", { open: "[THINK]", close: "[/THINK]", gap: "" }],
  ["</seed:think>", { open: "<seed:think>", close: "</seed:think>", gap: "" }],
  ["<channel|>", { open: "<|channel>thought", close: "<channel|>", gap: "" }],
  ["<|channel|>analysis", { open: "<|channel|>analysis<|message|>", close: "<|channel|>final<|message|>", gap: "" }],
];

/**
 * Where a prompt leaves the model. `open`: the template has started the thinking. `possible`: the model may start it.
 * `unexpected`: the template has closed it or knows of none.
 */
export interface ThinkingStart {
  readonly tags: ThinkingTags;
  readonly state: "open" | "possible" | "unexpected";
}

const tagsOf = (source: string) => FORMATS.find(([sign]) => source.includes(sign))?.[1];

export function thinkingStart(source: string, prompt: RenderedPrompt): ThinkingStart {
  const tags = tagsOf(source);
  if (tags === undefined) return { tags: THINK, state: "unexpected" };
  const tail = prompt.text.slice(prompt.contents.at(-1)?.end ?? 0).trimEnd();
  return { tags, state: tail.endsWith(tags.open) ? "open" : tail.endsWith(tags.close) ? "unexpected" : "possible" };
}

/** Whether the model of this chat template thinks before it answers, and whether the template can switch that off. */
export function thinkingOf(template: string): Model["thinking"] {
  if (tagsOf(template) === undefined) return "never";
  const render: ChatTemplate = openChatTemplate(template, { bosText: "", eosText: "" });
  const question = [{ role: "user", content: "?" }] as const;
  const [on, off] = [render(question, true), render(question, false)];
  if (thinkingStart(template, on).state === "unexpected") return "never";
  return on.text === off.text ? "always" : "optional";
}
