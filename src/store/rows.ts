import type { ReplyFormat } from "../core/method.ts";
import type { Outcome, Task } from "../core/task.ts";
import type { JsonObject } from "../json.ts";

/** One model, task and method under one set of settings: a cell of a table. Attempts are never pooled across these. */
export interface Condition {
  readonly id: number;
  /** The hash of all that identifies it. */
  readonly key: string;
  /** The model's label, which no other weights in this database have. */
  readonly model: string;
  /** The same for every quantisation and backend of a model. */
  readonly modelName: string;
  readonly modelFingerprint: string;
  readonly quant: string | null;
  readonly backend: string;
  /** Whether the model thought before it answered. */
  readonly thinking: boolean;
  readonly task: string;
  /** What finds the task again: its name or its path. */
  readonly taskSpec: string;
  readonly family: Task["family"];
  /** Equal where the items, demonstrations included, are equal. */
  readonly dataFingerprint: string;
  /** The number of items in the whole dataset. */
  readonly taskSize: number;
  readonly method: string;
  /** `settings` in words, such as `reply-format=scaffold,shots=9`. Unique for a model, task and method. */
  readonly variant: string;
  /** Those that differ from the defaults: `shots`, `reply-format`, `max-tokens`, `thinking`, `judge`, `prompts`, and `--set`'s. */
  readonly settings: Readonly<Record<string, string | number>>;
  /** Null where the task's number of demonstrations cannot be chosen. */
  readonly shots: number | null;
  readonly replyFormat: ReplyFormat;
  /** The judge's label; null where none is asked. */
  readonly judge: string | null;
  readonly judgeFingerprint: string | null;
}

/** An attempt without its text: small enough to hold a few hundred thousand. */
export interface Attempt {
  readonly item: number;
  readonly cluster: string | null;
  readonly shots: number | null;
  readonly outcome: Outcome;
  readonly score: number;
  /** The counts add up the calls that the method made to the model under test. */
  readonly promptTokens: number | null;
  readonly outputTokens: number | null;
  readonly thinkingTokens: number | null;
  readonly calls: number;
  readonly distance: number | null;
  readonly answerLogprob: number | null;
  /** True when the reply was cut off while repeating itself. */
  readonly looped: boolean;
  readonly details: JsonObject | null;
}

export interface AttemptText {
  readonly answer: string | null;
  readonly expected: string;
  readonly reply: string;
  readonly cutOff: boolean;
  readonly notes: JsonObject | null;
  readonly error: string | null;
}

export interface RunRecord {
  readonly id: string;
  readonly startedAt: string;
  /** Null while it runs, and after a kill. */
  readonly finishedAt: string | null;
  /** What was asked for. */
  readonly experiment: JsonObject;
  /** Versions, hardware, and each engine's description. */
  readonly environment: JsonObject;
  readonly summary: JsonObject | null;
}

/** Each list keeps what matches any of its names; an absent list keeps everything. */
export interface Filter {
  readonly models?: readonly string[];
  readonly tasks?: readonly string[];
  readonly methods?: readonly string[];
  /** Only these conditions, by id, and of each only these items: what one run asked for. */
  readonly scope?: ReadonlyMap<number, ReadonlySet<number>>;
}
