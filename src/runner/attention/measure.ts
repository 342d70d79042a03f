import type { Trace } from "../../core/attention.ts";
import type { Item } from "../../core/task.ts";
import { CallError } from "../../errors.ts";
import { fingerprint } from "../../hash.ts";
import { attentionStatus, deleteAttention, saveAttention } from "../../store/attention.ts";
import { knockoutSources, saveKnockout } from "../../store/knockouts.ts";
import type { Store } from "../../store/store.ts";
import { idOf, type RunnableCondition } from "../condition.ts";
import type { Stage } from "../stage.ts";
import { inPlaceOfThinking } from "./check.ts";
import { rationaleText, type Subject } from "./interventions.ts";
import { knockoutRows, planKnockouts, probesFor } from "./knockouts.ts";
import { subjectOf } from "./requests.ts";
import { type Capture, inRounds } from "./rounds.ts";

const SWAP = "rationale:other";

interface Target extends Capture {
  /** Another item's rationale, where one is to be swapped in. */
  readonly other: readonly string[] | null;
}

/**
 * Each item gets the rationale of the nearest before it in the sample's order that has a different one, from another
 * cluster if there is any. Only an item with none before it looks ahead, so raising the limit changes no item's donor.
 */
async function targetsOf(condition: RunnableCondition, trace: Trace, store: Store, swaps: boolean): Promise<Target[]> {
  const donors: { item: Item; parts: string[]; text: string }[] = [];
  for (const item of swaps ? condition.items.order : []) {
    const subject = await subjectOf(condition, item, trace, store);
    const parts = typeof subject === "string" ? null : rationaleText(subject);
    if (parts) donors.push({ item, parts, text: parts.join() });
  }
  return condition.items.shard.map((item, place) => {
    const own = donors.findIndex((donor) => donor.item === item);
    const rest = [...donors.slice(0, own).reverse(), ...donors.slice(own + 1)];
    const nearest = (apart: boolean) =>
      rest.find((donor) => (!apart || donor.item.cluster !== item.cluster) && donor.text !== donors[own]?.text);
    return { condition, item, place, other: (nearest(item.cluster !== undefined) ?? nearest(false))?.parts ?? null };
  });
}

/**
 * Measures and stores what the database lacks for a run's conditions, or holds for another prompt, reply or
 * labelling. A model is loaded only if something is missing.
 */
export async function measureAttention(stage: Stage, trace: Trace): Promise<void> {
  const { design, conditions, store, pool, progress, stop, deadline } = stage;
  const asked = new Set([...(design.mask ?? []), ...(design.edit ?? [])]);
  // A donor from the shard's own items would not be the one that a whole run gives.
  if (conditions.some(({ items }) => items.shard.length < items.all.length) && asked.delete(SWAP)) {
    progress.note(`${SWAP} needs the other shards' replies. Merge the shards, and run this again without --shard.`);
  }
  const names = [...asked];
  const keyOf = ({ condition, item }: Target) => ({ conditionId: idOf(condition, store), item: item.id, trace });
  const nameOf = ({ method, task }: RunnableCondition) => `${method.name} on ${task.name}`;
  function knockoutsFor(target: Target, subject: Subject) {
    const planned = planKnockouts(names, subject, target.other);
    const stored = knockoutSources(store.db, keyOf(target));
    return { planned, due: planned.filter(({ name, source }) => stored.get(name) !== source) };
  }

  // This pass only finds what is missing. Conversations are built again below, since all of them would not fit in memory.
  const missing: Target[] = [];
  for (const condition of conditions) {
    const skipped = new Map<string, number>();
    const skip = (reason: string) => skipped.set(reason, (skipped.get(reason) ?? 0) + 1);
    const attempted = new Set(store.attemptedItems(idOf(condition, store), { runs: [stage.runId] }));
    let isPastGap = false;
    for (const target of await targetsOf(condition, trace, store, asked.has(SWAP))) {
      stop.signal.throwIfAborted();
      const subject = await subjectOf(condition, target.item, trace, store);
      const stored = attentionStatus(store.db, keyOf(target));
      const current = typeof subject !== "string" && stored?.source === fingerprint(subject.request);
      if (stored !== undefined && !current) deleteAttention(store.db, keyOf(target));
      // Short replies finish first, so those of a stopped run are a random sample only up to the first that is missing.
      isPastGap ||= trace === "own" && !attempted.has(target.item.id);
      if (isPastGap) {
        skip("from the first on that the run did not finish");
        continue;
      }
      if (typeof subject === "string") {
        skip(subject);
        continue;
      }
      const { planned, due } = knockoutsFor(target, subject);
      const idle = names.filter((name) => !planned.some((one) => one.name === name));
      if (idle.length > 0) skip(`from ${idle.join(", ")}, for want of the text that this works on`);
      if (!current || stored?.lacksBaseline || due.length > 0) missing.push(target);
    }
    for (const [reason, count] of skipped) {
      const items = `${count} of ${condition.items.shard.length} items`;
      progress.note(`Attention for ${nameOf(condition)} leaves out ${items} ${reason}.`);
    }
  }

  if (missing.length === 0) return;
  const subjects = missing.map(({ condition }) => condition.subject);
  const thinkers = new Set(subjects.filter(({ thinks }) => thinks).map(({ model }) => model));
  for (const model of trace === "reference" ? thinkers : [])
    progress.note(inPlaceOfThinking(model, "a solver's trace"));
  const untouched = new Map<string, number>();
  const labels = [...new Set(subjects.map(({ model }) => model.label))];
  const bar = progress.bar(`${labels.join(", ")} attention`, missing.length, "items");
  const started = performance.now();
  let done = 0;
  try {
    for (const target of inRounds(missing, deadline)) {
      stop.signal.throwIfAborted();
      const now = performance.now();
      const msLeft = Math.min(((missing.length - done) * (now - started)) / Math.max(1, done), deadline - now);
      bar.update(done++, undefined, { total: missing.length, msLeft });
      const { condition, item } = target;
      const subject = await subjectOf(condition, item, trace, store);
      if (typeof subject === "string") continue;
      const { request } = subject;
      const { due } = knockoutsFor(target, subject);
      try {
        const summary = await pool.use(condition.subject.model, (engine) =>
          engine.attend({ ...request, probes: probesFor(due) }),
        );
        const [key, cluster] = [keyOf(target), item.cluster ?? null];
        const rows = knockoutRows(due, summary.probes);
        store.write(() => {
          saveAttention(store.db, key, { source: fingerprint(request), cluster, queries: request.queries }, summary);
          for (const row of rows) saveKnockout(store.db, key, { ...row, cluster });
        });
        for (const { intervention } of rows.filter(({ stretches }) => stretches === 0)) {
          const what = `${intervention} for ${nameOf(condition)}`;
          untouched.set(what, (untouched.get(what) ?? 0) + 1);
        }
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        const failure = `Attention for ${nameOf(condition)}, item ${item.id}: ${error.message}`;
        // A run under a time limit may try it twice.
        if (!stage.errors.includes(failure)) stage.errors.push(failure);
      }
    }
    bar.update(missing.length);
  } finally {
    bar.stop();
  }
  for (const [what, count] of untouched) {
    progress.note(
      `The knockout of ${what} leaves out ${count} of the items just measured, which have nothing to hide.`,
    );
  }
}
