import { existsSync } from "node:fs";
import type { Inspector } from "../core/model.ts";
import { SILENT } from "../progress.ts";
import { UNKNOWN_WINDOW } from "../store/calls.ts";
import { variantOf } from "../store/conditions.ts";
import { DEFAULT_DB, type Store, withStore } from "../store/store.ts";
import type { RunnableCondition } from "./condition.ts";
import { callFor, missingItems } from "./condition.ts";
import type { RunOptions } from "./experiment.ts";
import { firstRequests } from "./first-requests.ts";

/** What the calls that open the missing attempts come to. Null is what only a tokenizer could tell. */
interface Workload {
  readonly calls: number;
  /** Before any reuse of prefixes, with forced text, and without the prompts that overflow. */
  readonly prompt_tokens: number | null;
  readonly max_output_tokens: number;
  readonly overflows: number | null;
  /** The longest that one sequence can get. */
  readonly context: number | null;
}

export interface WorkSize {
  readonly cells: readonly (Workload & {
    readonly model: string;
    readonly task: string;
    readonly method: string;
    readonly arm: string;
    readonly variant: string;
    readonly attempts: number;
    readonly missing: number;
  })[];
  readonly models: readonly (Workload & {
    readonly model: string;
    readonly weights_bytes: number | null;
    /** The cache of one sequence of `context` tokens. */
    readonly sequence_bytes: number | null;
  })[];
}

const NOTHING: Workload = { calls: 0, prompt_tokens: 0, max_output_tokens: 0, overflows: 0, context: 0 };

function add(a: Workload, b: Workload): Workload {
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
  condition: RunnableCondition,
  inspector: Inspector,
  store: Store | undefined,
  counted: Set<string>,
  tick: () => void,
) {
  const missing = store ? missingItems(condition, store) : condition.items.shard;
  const { window, thinks } = condition.subject;
  let load = NOTHING;
  for (const item of missing) {
    for (const request of await firstRequests(condition, item)) {
      const { call } = callFor(condition, request, item);
      if (request.role === "judge" || counted.has(call.key) || store?.callTable.find(call, window)) continue;
      counted.add(call.key);
      // Forced text takes room as the prompt does. Joining it to the last message counts it to within a token or two.
      const forced = call.plan.map((segment) => (segment.kind === "forced" ? segment.text : "")).join("");
      const messages = call.messages.map(({ role, content }, at) => ({
        role,
        content: at === call.messages.length - 1 ? content + forced : content,
      }));
      const tokens = await inspector.countTokens(messages, thinks, call.options.effort);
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
  const { task, method, settings } = condition.record;
  const names = {
    model: condition.subject.model.label,
    task,
    method,
    arm: condition.arm ?? method,
    variant: variantOf(settings),
  };
  return { ...names, attempts: condition.items.shard.length, missing: missing.length, ...load };
}

/** Sizes up what a run of these conditions would do, without loading weights or writing to the database. */
export async function sizeWork(conditions: readonly RunnableCondition[], options: RunOptions): Promise<WorkSize> {
  const { db = DEFAULT_DB, progress = SILENT } = options;
  const sizeAll = async (store?: Store): Promise<WorkSize> => {
    const cells: WorkSize["cells"][number][] = [];
    const models: WorkSize["models"][number][] = [];
    for (const model of new Set(conditions.map((condition) => condition.subject.model))) {
      const own = conditions.filter((condition) => condition.subject.model === model);
      const inspector = await model.inspect();
      const attempts = own.reduce((sum, condition) => sum + condition.items.shard.length, 0);
      const bar = progress.bar(`Counting for ${model.label}`, attempts, "attempts");
      const counted = new Set<string>();
      let total = NOTHING;
      let done = 0;
      try {
        for (const condition of own) {
          const row = await sizeUp(condition, inspector, store, counted, () => bar.update(++done));
          done += row.attempts - row.missing;
          bar.update(done);
          cells.push(row);
          total = add(total, row);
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
