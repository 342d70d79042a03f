import { existsSync } from "node:fs";
import type { Inspector } from "../core/model.ts";
import { SILENT } from "../progress.ts";
import { UNKNOWN_WINDOW } from "../store/calls.ts";
import { findCondition, variantOf } from "../store/conditions.ts";
import { DEFAULT_DB, type Store, withStore } from "../store/store.ts";
import type { Experiment, RunOptions } from "./experiment.ts";
import { firstRequests } from "./first-requests.ts";
import { type Job, missingItems } from "./jobs.ts";
import { prepareJobs } from "./prepare.ts";
import { prepareCall } from "./request.ts";

/** What the calls that open the missing attempts come to. Null is what only a tokenizer could tell. */
interface Load {
  readonly calls: number;
  /** Before any reuse of prefixes, with forced text, and without the prompts that overflow. */
  readonly prompt_tokens: number | null;
  readonly max_output_tokens: number;
  readonly overflows: number | null;
  /** The longest that one sequence can get. */
  readonly context: number | null;
}

export interface DryRun {
  readonly cells: readonly (Load & {
    readonly model: string;
    readonly task: string;
    readonly method: string;
    readonly variant: string;
    readonly attempts: number;
    readonly missing: number;
  })[];
  readonly models: readonly (Load & {
    readonly model: string;
    readonly weights_bytes: number | null;
    /** The cache of one sequence of `context` tokens. */
    readonly sequence_bytes: number | null;
  })[];
}

const NOTHING: Load = { calls: 0, prompt_tokens: 0, max_output_tokens: 0, overflows: 0, context: 0 };

function add(a: Load, b: Load): Load {
  const sum = (x: number | null, y: number | null) => (x === null || y === null ? null : x + y);
  return {
    calls: a.calls + b.calls,
    prompt_tokens: sum(a.prompt_tokens, b.prompt_tokens),
    max_output_tokens: a.max_output_tokens + b.max_output_tokens,
    overflows: sum(a.overflows, b.overflows),
    context: a.context === null || b.context === null ? null : Math.max(a.context, b.context),
  };
}

async function sizeUp(
  job: Job,
  inspector: Inspector,
  store: Store | undefined,
  counted: Set<string>,
  tick: () => void,
) {
  const conditionId = store && findCondition(store.db, job.condition.key);
  const missing = store && conditionId !== undefined ? missingItems(job, store, conditionId) : job.sample.mine;
  const { window, thinks } = job.subject;
  let load = NOTHING;
  for (const item of missing) {
    for (const request of await firstRequests(job, item)) {
      const { call } = prepareCall(request, job.subject, job.limits, item.expected);
      if (request.role === "judge" || counted.has(call.key) || store?.callTable.find(call, window)) continue;
      counted.add(call.key);
      // Forced text takes room as the prompt does. Joining it to the last message counts it to within a token or two.
      const forced = call.plan.map((segment) => (segment.kind === "forced" ? segment.text : "")).join("");
      const messages = call.messages.map(({ role, content }, at) => ({
        role,
        content: at === call.messages.length - 1 ? content + forced : content,
      }));
      const tokens = await inspector.countTokens(messages, thinks);
      const room =
        tokens === null || window === UNKNOWN_WINDOW ? call.maxTokens : Math.min(call.maxTokens, window - tokens);
      load = add(
        load,
        tokens === null
          ? { calls: 1, prompt_tokens: null, max_output_tokens: room, overflows: null, context: null }
          : room <= 0
            ? { ...NOTHING, calls: 1, overflows: 1 }
            : { calls: 1, prompt_tokens: tokens, max_output_tokens: room, overflows: 0, context: tokens + room },
      );
    }
    tick();
  }
  const { task, method, settings } = job.condition;
  const names = { model: job.subject.model.label, task, method, variant: variantOf(settings) };
  return { ...names, attempts: job.sample.mine.length, missing: missing.length, ...load };
}

/** Sizes up what `run` would do, without loading weights or writing to the database. */
export async function dryRun(experiment: Experiment, options: RunOptions = {}): Promise<DryRun> {
  const { db = DEFAULT_DB, progress = SILENT } = options;
  const jobs = await prepareJobs(experiment, options, false);
  const sizeAll = async (store?: Store): Promise<DryRun> => {
    const cells: DryRun["cells"][number][] = [];
    const models: DryRun["models"][number][] = [];
    for (const model of new Set(jobs.map((job) => job.subject.model))) {
      const own = jobs.filter((job) => job.subject.model === model);
      const inspector = await model.inspect();
      const attempts = own.reduce((sum, job) => sum + job.sample.mine.length, 0);
      const bar = progress.bar(`Counting for ${model.label}`, attempts, "attempts");
      const counted = new Set<string>();
      let total = NOTHING;
      let done = 0;
      try {
        for (const job of own) {
          const cell = await sizeUp(job, inspector, store, counted, () => bar.update(++done));
          done += cell.attempts - cell.missing;
          bar.update(done);
          cells.push(cell);
          total = add(total, cell);
        }
      } finally {
        bar.stop();
        await inspector.close();
      }
      const { memory } = inspector;
      const sequence = memory === null || total.context === null ? null : memory.perToken * total.context;
      models.push({ model: model.label, ...total, weights_bytes: memory?.weights ?? null, sequence_bytes: sequence });
    }
    return { cells, models };
  };
  return existsSync(db) ? withStore(db, { readonly: true }, sizeAll) : sizeAll();
}
