import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { EngineRequest } from "../src/core/engine.ts";
import type { Message } from "../src/core/text.ts";
import { packageFile } from "../src/paths.ts";

/** What transformers gives for SmolLM2-135M-Instruct in float32. */
export interface Reference {
  readonly messages: readonly Message[];
  readonly prompt_ids: readonly number[];
  readonly reply: string;
  readonly reply_ids: readonly number[];
  /** Of a greedy reply: the gap between the two best logits at each step. */
  readonly margins?: readonly number[];
  /** Of a fixed reply: its attention to the first token, the rest of the prompt and itself. */
  readonly share?: Readonly<Record<"first_token" | "prompt" | "reply", number>>;
}

export function references(): Reference[] {
  const path = join(process.env.COTLAB_SHARED ?? packageFile("..", "shared"), "oracles", "smollm2-135m.jsonl");
  return readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The request that the greedy references were made with. */
export function greedy(messages: readonly Message[]): EngineRequest {
  return { messages, plan: [{ kind: "generate" }], temperature: 0, seed: 0, maxTokens: 48, thinking: false };
}

/** Prints one finding, and makes the script fail if it is bad. */
export function check(good: boolean, finding: string): void {
  console.log(`${good ? "ok    " : "FAILED"} ${finding}`);
  if (!good) process.exitCode = 1;
}
