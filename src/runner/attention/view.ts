/** One conversation's attention by token, layer and head, which is too large to store. */

import { type AttentionRequest, type AttentionSummary, type AttentionView, labelsOf } from "../../core/attention.ts";
import type { Engine } from "../../core/engine.ts";
import { CotlabError, UsageError } from "../../errors.ts";
import type { Progress } from "../../progress.ts";
import { attentionSummary } from "../../store/attention.ts";
import { withStore } from "../../store/store.ts";
import { idOf, type RunnableCondition } from "../condition.ts";
import type { Job } from "../prepare.ts";
import { subjectOf } from "./requests.ts";

/** The most attention weights in one page, which then takes about 15 MB. */
const MAX_WEIGHTS = 4_000_000;

/** Keys kept for each token and head. */
const [MIN_TOP, MAX_TOP] = [8, 64];

export interface ViewOptions {
  readonly title: string;
  /** The first token of the reply that can be picked, from 0. By default the reply's last tokens, as many as fit. */
  readonly from?: number;
  readonly progress: Progress;
}

/** `summary` is of the same conversation, and gives its size. */
export async function viewOf(
  engine: Engine,
  request: AttentionRequest,
  summary: AttentionSummary,
  { title, from, progress }: ViewOptions,
): Promise<AttentionView> {
  const { layers, heads, promptTokens, pieces } = summary;
  const length = pieces.length - promptTokens;
  if (from !== undefined && from >= length) {
    throw new UsageError(`--view-from is ${from}, and the reply's tokens are numbered from 0 to ${length - 1}.`);
  }
  const perHead = Math.floor(MAX_WEIGHTS / (layers * heads));
  const queries = Math.min(length - (from ?? 0), Math.floor(perHead / MIN_TOP));
  const first = from ?? length - queries;
  if (queries < length) {
    progress.note(
      `The page has tokens ${first} to ${first + queries - 1} of the reply's ${length}. Choose others with --view-from.`,
    );
  }
  const wanted = { firstQuery: promptTokens + first, queries, top: Math.min(MAX_TOP, Math.floor(perHead / queries)) };
  const { topKeys } = await engine.attend({ ...request, queries: "reply", probes: undefined, topKeys: wanted });
  if (topKeys === undefined) throw new CotlabError("This model's engine does not give single weights. Use a GGUF.");
  const names = labelsOf(summary);
  const labels = Array.from(summary.labels, (label) => names[label] ?? "");
  return { title, pieces, labels, promptTokens, layers, heads, ...topKeys };
}

/** The view of a condition's one item, whose attention is in the database. */
export async function viewOfItem(job: Job, condition: RunnableCondition, from?: number): Promise<AttentionView> {
  const { db, progress } = job;
  const trace = job.design.attention ?? "own";
  const { task, method, subject, items } = condition;
  const [item] = items.all;
  const stored = await withStore(db, { readonly: true }, async (store) => ({
    measured: item && (await subjectOf(condition, item, trace, store)),
    summary: item && attentionSummary(store.db, { conditionId: idOf(condition, store), item: item.id, trace }),
  }));
  if (typeof stored.measured !== "object" || stored.summary === undefined) {
    throw new CotlabError(`Attention was not measured on item ${item?.id}, so there is nothing to view.`);
  }
  const title = `${subject.model.label}, ${task.name}, ${method.name}, item ${item?.id}, ${trace} trace`;
  const engine = await subject.model.open(job.engine, progress);
  try {
    return await viewOf(engine, stored.measured.request, stored.summary, { title, from, progress });
  } finally {
    await engine.close();
  }
}
