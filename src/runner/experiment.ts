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
  /** Replaces the sentence in which the method says how to go about the question. */
  readonly instruction?: string;
  /** By default 0, or the method's own. */
  readonly temperature?: number;
  /** Draws of each item, which are reported as one result. */
  readonly repeats?: number;
  /** How many wordings of the prompt to pool: the shipped one, and then its paraphrases. */
  readonly wordings?: number;
  /** How many sets of worked examples to pool. */
  readonly exampleSeeds?: number;
  /** Tokens after which the thinking is closed and the model answers. A list is a sweep. */
  readonly thinkingBudget?: number | readonly number[];
  /** How hard to think, in the model's own words, such as `low`. A list is a sweep. */
  readonly effort?: string | readonly string[];
  /** Ends a greedy reply once it is stuck in a loop. */
  readonly stopLoops?: boolean;
}

/** A method with settings of its own, which win over the experiment's. */
export interface Arm extends Omit<Settings, "shots"> {
  readonly method: string | Method;
  readonly shots?: number | readonly number[];
}

/** Every task with every method. */
export interface Grid extends Pick<Settings, "shots" | "set"> {
  /** Names, paths, or tasks of your own. */
  readonly tasks: readonly (string | Task)[];
  /** Names of methods or arms, paths, or methods of your own. */
  readonly methods: readonly (string | Method)[];
}

/** What to run. The fields are `cotlab run`'s flags. */
export interface Experiment extends Partial<Grid>, Settings {
  readonly models: readonly (string | Model)[];
  /** In place of `tasks` and `methods`, where not every method suits every task. */
  readonly grids?: readonly Grid[];
  /** By name. An arm that no list of methods names is run on every task. */
  readonly arms?: Readonly<Record<string, Arm>>;
  /** The arm or method that the others are compared with. */
  readonly baseline?: string;
  /** A Jinja file to use in place of the models' own chat templates. */
  readonly chatTemplate?: string;
  /** Leaves out, with a notice, what a model or its engine cannot do. Otherwise that is an error. */
  readonly skipUnsupported?: boolean;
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
  /** With `attention`: spans to hide from the answer or the next action, and edits to make before it, each on its own. */
  readonly mask?: readonly string[];
  readonly edit?: readonly string[];
}

/** Where and how to run it. None of these is part of a result's identity. */
export interface RunOptions extends EngineOptions {
  /** By default `results.db`. */
  readonly db?: string;
  readonly progress?: Progress;
  /** Stops the run; finished calls are kept. */
  readonly signal?: AbortSignal;
  /** Touches no network to find models and data. A server is still asked. */
  readonly offline?: boolean;
  /** Where the pinned datasets come from; by default they are downloaded. */
  readonly data?: DataSource;
}
