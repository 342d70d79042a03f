/** What a user may ask for. */
import type { EngineOptions } from "../core/engine.ts";
import type { Method, ReplyFormat } from "../core/method.ts";
import type { Model } from "../core/model.ts";
import type { DataSource, Task } from "../core/task.ts";
import type { Progress } from "../progress.ts";

/** How a method is run. An experiment gives these for all its methods, and an arm for its own. */
export interface Settings {
  /** Numbers of demonstrations. */
  readonly shots?: readonly number[];
  /** The methods' settings, by `name` or by `method.name`. */
  readonly set?: Readonly<Record<string, number>>;
  readonly replyFormat?: ReplyFormat;
  readonly maxTokens?: number;
  /** By default a model that can think does. */
  readonly thinking?: boolean;
  /** A folder of templates that replace the shipped ones. */
  readonly prompts?: string;
  /** Whether a reply with no readable answer is continued with a lead-in. By default the task decides. */
  readonly extractAnswer?: boolean;
}

/** Every task with every method. */
export interface Grid extends Pick<Settings, "shots" | "set"> {
  /** Names, paths, or tasks of your own. */
  readonly tasks: readonly (string | Task)[];
  readonly methods: readonly (string | Method)[];
}

/** What to run. The fields are `cotlab run`'s flags. */
export interface Experiment extends Partial<Grid>, Settings {
  readonly models: readonly (string | Model)[];
  /** In place of `tasks` and `methods`, where not every method suits every task. */
  readonly grids?: readonly Grid[];
  /** A seeded random sample of each task; a larger one contains the smaller. */
  readonly limit?: number;
  /** Chooses that sample, and nothing else. */
  readonly seed?: number;
  readonly items?: readonly number[];
  /** `index` counts from 1. */
  readonly shard?: { readonly index: number; readonly count: number };
  /** By default the model under test. */
  readonly judge?: string | Model;
  /** Also capture attention: over the model's own replies, or only over a solver's traces, generating nothing. */
  readonly attention?: "own" | "reference";
}

/** Where and how to run it. None of these is part of a result's identity. */
export interface RunOptions extends EngineOptions {
  /** By default `results.db`. */
  readonly db?: string;
  readonly progress?: Progress;
  /** Stops the run; finished calls are kept. */
  readonly signal?: AbortSignal;
  /** Where the pinned datasets come from; by default they are downloaded. */
  readonly data?: DataSource;
}
