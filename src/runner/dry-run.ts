import { existsSync } from "node:fs";
import type { Inspector } from "../core/model.ts";
import type { Item } from "../core/task.ts";
import type { ProgressBar } from "../progress.ts";
import { UNKNOWN_WINDOW } from "../store/calls.ts";
import { variantOf } from "../store/conditions.ts";
import { type Store, withStore } from "../store/store.ts";
import { callFor, missingItems, type RunnableCondition } from "./condition.ts";
import { type CountedCall, type Estimate, estimateTime, type Planned, sumOf } from "./estimate.ts";
import type { Job } from "./prepare.ts";
import { firstRequests } from "./spec.ts";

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
  readonly models: readonly (Workload &
    Estimate & {
      readonly model: string;
      readonly weights_bytes: number | null;
      /** The cache of one sequence of `context` tokens. */
      readonly sequence_bytes: number | null;
    })[];
}

function workloadOf(calls: readonly CountedCall[]): Workload {
  const exact = (count: number): number | null => (calls.every(({ isExact }) => isExact) ? count : null);
  return {
    calls: calls.length,
    prompt_tokens: exact(sumOf(calls, "tokens")),
    max_output_tokens: sumOf(calls, "room"),
    overflows: exact(calls.filter(({ room }) => room === 0).length),
    context: exact(calls.reduce((longest, { tokens, room }) => Math.max(longest, tokens + room), 0)),
  };
}

/** Roughly, and for a server, which has no tokenizer here. */
const CHARACTERS_PER_TOKEN = 3;

function sharedLength(text: string, other = ""): number {
  let length = 0;
  while (length < text.length && text[length] === other[length]) length++;
  return length;
}

/** Counts each call that one model's missing attempts open with, once, unless the store has it. */
async function countCalls(
  conditions: readonly RunnableCondition[],
  inspector: Inspector,
  store: Store | undefined,
  bar: ProgressBar,
): Promise<Planned[]> {
  const keys = new Set<string>();
  const latestPrompts = new Map<Item, string>();
  const work: Planned[] = [];
  let done = 0;
  for (const condition of conditions) {
    const missing = store ? missingItems(condition, store) : condition.items.shard;
    const { window, thinks } = condition.subject;
    const calls: CountedCall[] = [];
    let lastPrompt = "";
    for (const item of missing) {
      for (const request of await firstRequests(condition, item)) {
        const call = callFor(condition, request, item);
        const isStored = [call, call.ifLooping].some((one) => one && store?.callTable.find(one, window));
        if (request.role === "judge" || keys.has(call.key) || isStored) continue;
        keys.add(call.key);
        // Forced text takes room as the prompt does. Joining it to the last message counts it to within a token or two.
        const forced = call.plan.map((segment) => (segment.kind === "forced" ? segment.text : "")).join("");
        const messages = call.messages.map(({ role, content }, at) => ({
          role,
          content: at === call.messages.length - 1 ? content + forced : content,
        }));
        const exact = await inspector.countTokens(messages, thinks, call.options.effort);
        const left = exact === null || window === UNKNOWN_WINDOW ? call.maxTokens : Math.max(0, window - exact);
        const room = Math.min(call.maxTokens, left);
        const prompt = messages.map(({ content }) => content).join("");
        const shared = Math.max(sharedLength(prompt, lastPrompt), sharedLength(prompt, latestPrompts.get(item)));
        const tokens = room > 0 ? (exact ?? prompt.length / CHARACTERS_PER_TOKEN) : 0;
        calls.push({
          tokens,
          fresh: tokens * (1 - shared / Math.max(1, prompt.length)),
          room,
          isExact: exact !== null,
        });
        lastPrompt = prompt;
        latestPrompts.set(item, prompt);
      }
      bar.update(++done);
    }
    done += condition.items.shard.length - missing.length;
    bar.update(done);
    work.push({ condition, missing: missing.length, calls });
  }
  return work;
}

function cellOf({ condition: { subject, record, items }, missing, calls }: Planned): WorkSize["cells"][number] {
  const { task, method, arm, settings } = record;
  const names = { model: subject.model.label, task, method, arm: arm ?? method, variant: variantOf(settings) };
  return { ...names, attempts: items.shard.length, missing, ...workloadOf(calls) };
}

/** Sizes up what a run would do, without writing to the database. `mayLoad` allows a trial. */
export async function sizeWork(job: Job, mayLoad: boolean): Promise<WorkSize> {
  const { conditions, db, progress } = job;
  const sizeAll = async (store?: Store): Promise<WorkSize> => {
    const cells: WorkSize["cells"][number][] = [];
    const models: WorkSize["models"][number][] = [];
    for (const model of new Set(conditions.map((condition) => condition.subject.model))) {
      const own = conditions.filter((condition) => condition.subject.model === model);
      const inspector = await model.inspect();
      const attempts = own.reduce((sum, condition) => sum + condition.items.shard.length, 0);
      const bar = progress.bar(`Counting for ${model.label}`, attempts, "attempts");
      const work = await countCalls(own, inspector, store, bar).finally(() => {
        bar.stop();
        return inspector.close();
      });
      cells.push(...work.map(cellOf));
      const total = workloadOf(work.flatMap(({ calls }) => calls));
      const { memory } = inspector;
      const sequence = memory === null || total.context === null ? null : memory.perToken * total.context;
      models.push({
        model: model.label,
        ...total,
        weights_bytes: memory?.weights ?? null,
        sequence_bytes: sequence,
        ...(await estimateTime(model, work, store, job, mayLoad)),
      });
    }
    return { cells, models };
  };
  return existsSync(db) ? withStore(db, { readonly: true }, sizeAll) : sizeAll();
}
