import { realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { CotlabError, UsageError } from "../errors.ts";
import type { FullAttempt } from "./attempts.ts";
import { copyMeasured } from "./attention.ts";
import { windowGrew } from "./calls.ts";
import { addCondition, addModel, findCondition, type ModelRecord, readConditions } from "./conditions.ts";
import { OUTDATED } from "./corrections.ts";
import { markedOutcomes, readMarks } from "./marks.ts";
import { dropPartialsOfModel } from "./partial-replies.ts";
import { absolutePath, folderOf, storedPath } from "./paths.ts";
import { shortId } from "./progress.ts";
import { plainKey, runsBeforeRedo, setCallsAside, setConditionAside } from "./redo.ts";
import { settleRevisions } from "./revisions.ts";
import type { Condition } from "./rows.ts";
import { execute, exists, insert, reader, readStored, values } from "./sql.ts";
import { openStore, type Store, withStore } from "./store.ts";

/** Something that both databases have, with different contents. The one that was already there is kept. */
export interface Conflict {
  readonly file: string;
  readonly kind: "call" | "attempt" | "mark";
  readonly what: string;
}

export interface MergeSummary {
  /** How many of each were added. */
  calls: number;
  attempts: number;
  attention: number;
  readonly conflicts: Conflict[];
}

/** No call has this id. */
const NO_CALL = 0;

const readModels = reader<Omit<ModelRecord, "labelGiven">>({});

interface Copy {
  readonly source: Store;
  readonly target: Store;
  readonly tally: MergeSummary;
}

/** Maps each of the source's call ids to the target's. A call whose reply conflicts maps to nothing. */
function copyCalls({ source, target, tally }: Copy): Map<number, number> {
  const ids = new Map<number, number>();
  const sameLimits = "max_tokens = :maxTokens AND full_window IS :fullWindow";
  for (const id of values<number>(source.db, "SELECT id FROM calls ORDER BY id")) {
    const [stored = {}] = readStored(source.db, "SELECT * FROM calls WHERE id = ?", id);
    const row = { ...stored, plain: plainKey(String(stored.key)) };
    // A call that `--redo` set aside on either side is set aside in the merged database.
    if (row.plain !== stored.key) {
      const same = `key = :plain AND run_id = :runId AND raw = :raw AND ${sameLimits}`;
      if (setCallsAside(target.db, same, row)) dropPartialsOfModel(target.db, String(stored.model));
    }
    const [twin] = readStored(
      target.db,
      `SELECT id, raw = :raw AND thinking = :thinking AND stop = :stop AS same FROM calls
       WHERE key IN (:key, :key || '/' || :runId) AND (key = :key OR raw = :raw) AND ${sameLimits}
       ORDER BY run_id = :runId DESC, key`,
      row,
    );
    if (twin === undefined) tally.calls++;
    if (twin?.same === 0) tally.conflicts.push({ file: source.db.name, kind: "call", what: `key ${stored.key}` });
    else ids.set(id, Number(twin?.id ?? insert(target.db, "calls", row)));
  }
  return ids;
}

const makersOf = (store: Store, id: number | undefined): string[] =>
  values(store.db, "SELECT DISTINCT run_id FROM attempts WHERE condition_id = ?", id ?? null);

/** Conditions that `--redo` set aside in `redone` and that `other` still has in use, with their ids in `other`. */
function redoneOnlyIn(redone: Store, other: Store): { id: number; key: string }[] {
  return readConditions(redone.db).flatMap(({ id: ownId, key }) => {
    const id = findCondition(other.db, plainKey(key));
    if (key === plainKey(key) || id === undefined || findCondition(other.db, key) !== undefined) return [];
    const makers = makersOf(redone, ownId);
    return makersOf(other, id).some((run) => makers.includes(run)) ? [{ id, key }] : [];
  });
}

/** An error, or an attempt that a smaller window stopped, is unfinished work that a resume would replace too. */
function supersedes(theirs: FullAttempt, ours: FullAttempt): boolean {
  if (theirs.outcome === "error") return false;
  if (ours.outcome === "error") return true;
  // So is a reply that was not yet asked for its answer, or that an older grader read.
  if (theirs.fullWindow === ours.fullWindow && theirs.links[0]?.callId === ours.links[0]?.callId) {
    const asked = Number(theirs.extracted) - Number(ours.extracted);
    return theirs.links.length > 0 && (theirs.graderVersion - ours.graderVersion || asked) > 0;
  }
  return theirs.fullWindow === null
    ? ours.fullWindow !== null
    : theirs.fullWindow !== ours.fullWindow && windowGrew(ours.fullWindow, theirs.fullWindow);
}

const describe = ({ model, task, method, variant }: Condition, item: number): string =>
  [model, task, method, variant, `item ${item}`].filter(Boolean).join(" ");

/** Returns the items at which the target keeps another reply than the source's. */
function copyAttempts(copy: Copy, from: Condition, id: number, callIds: ReadonlyMap<number, number>): Set<number> {
  const { source, target, tally } = copy;
  const marked = markedOutcomes(target.db, id);
  const otherGrader = exists(
    target.db,
    "SELECT 1 FROM conditions WHERE id = ? AND grader_fingerprint <> ?",
    id,
    from.graderFingerprint,
  );
  const refused = new Set<number>();
  for (const { item } of source.attemptTable.status(from.id)) {
    const stored = source.attemptTable.get(from.id, item);
    if (stored === undefined) continue;
    const links = stored.links.map(({ callId, purpose }) => ({ callId: callIds.get(callId) ?? NO_CALL, purpose }));
    const theirs = {
      ...stored,
      graderVersion: otherGrader ? OUTDATED : stored.graderVersion,
      links,
      finalCallId: callIds.get(stored.finalCallId ?? NO_CALL) ?? null,
    };
    const ours = target.attemptTable.get(id, item);
    const sameReply = ours?.reply === theirs.reply;
    const wanted = ours === undefined || (supersedes(theirs, ours) && (sameReply || !marked.has(item)));
    if (wanted && links.every(({ callId }) => callId !== NO_CALL)) {
      target.attemptTable.put(id, theirs);
      tally.attempts++;
      continue;
    }
    if (!sameReply) refused.add(item);
    const agrees = sameReply && ours.outcome === theirs.outcome && ours.score === theirs.score;
    if (!wanted && (agrees || theirs.outcome === "error" || supersedes(ours, theirs))) continue;
    tally.conflicts.push({ file: source.db.name, kind: "attempt", what: describe(from, item) });
  }
  return refused;
}

/** A mark on a reply that the target does not keep, or against a mark of the target's, is a conflict. */
function copyMarks({ source, target, tally }: Copy, from: Condition, id: number, refused: ReadonlySet<number>): void {
  const undoneFirst = "SELECT * FROM marks WHERE condition_id = ? ORDER BY undone_at IS NULL";
  for (const theirs of readMarks(source.db, undoneFirst, from.id)) {
    const mark = { ...theirs, conditionId: id };
    execute(target.db, "UPDATE marks SET undone_at = ifnull(undone_at, :undoneAt) WHERE id = :id", mark);
    if (!refused.has(mark.item)) insert(target.db, "marks", mark, {}, "keep");
    const twin = `SELECT 1 FROM marks WHERE id = :id
      OR condition_id = :conditionId AND item = :item AND outcome IS :outcome AND tag IS :tag AND undone_at IS NULL`;
    if (mark.undoneAt === null && !exists(target.db, twin, mark)) {
      tally.conflicts.push({ file: source.db.name, kind: "mark", what: describe(from, mark.item) });
    }
  }
}

function copyCondition(copy: Copy, from: Condition, callIds: ReadonlyMap<number, number>): void {
  const { source, target, tally } = copy;
  const id = addCondition(target.db, from);
  target.plan(id, source.plannedItems(from.id));
  for (const asked of source.runTable.itemsFor(from.id)) target.runTable.putItems({ ...asked, conditionId: id });
  const refused = copyAttempts(copy, from, id, callIds);
  copyMarks(copy, from, id, refused);
  // What was measured on a reply belongs with that reply.
  tally.attention += copyMeasured(
    [source.db, from.id],
    [target.db, id],
    (trace, item) => trace !== "own" || !refused.has(item),
  );
}

function copyRuns({ source, target }: Copy): void {
  for (const run of readStored(source.db, "SELECT * FROM runs")) {
    const folder =
      run.folder === null ? null : relative(folderOf(target.db), resolve(folderOf(source.db), `${run.folder}`));
    insert(target.db, "runs", { ...run, folder }, {}, "keep");
    execute(
      target.db,
      `UPDATE runs SET finished_at = :finishedAt, environment = :environment, summary = :summary, process = NULL
       WHERE id = :id AND finished_at IS NULL AND :finishedAt IS NOT NULL`,
      run,
    );
  }
  for (const file of readStored(source.db, "SELECT * FROM sources")) {
    const path = storedPath(target.db, absolutePath(source.db, String(file.path)));
    insert(target.db, "sources", { ...file, path }, {}, "keep");
  }
}

function copyAll(copy: Copy): void {
  const { source, target } = copy;
  copyRuns(copy);
  for (const model of readModels(source.db, "SELECT * FROM models ORDER BY rowid")) addModel(target.db, model);
  for (const file of readStored(source.db, "SELECT * FROM task_files"))
    insert(target.db, "task_files", file, {}, "keep");
  const callIds = copyCalls(copy);
  for (const { id, key } of redoneOnlyIn(source, target)) setConditionAside(target.db, id, key);
  const redone = new Map(redoneOnlyIn(target, source).map(({ id, key }) => [id, key]));
  for (const condition of readConditions(source.db)) {
    copyCondition(copy, { ...condition, key: redone.get(condition.id) ?? condition.key }, callIds);
  }
}

/** Adds what `files` have and `db` lacks, all of it or none. Merging a file again adds nothing. */
export async function merge(db: string, files: readonly string[]): Promise<MergeSummary> {
  for (const file of files) {
    // Damage that showed only during the copy could not be told from damage to the target.
    await withStore(file, { readonly: true }, (source) => {
      const check = source.db.pragma("quick_check(1)", { simple: true });
      if (check !== "ok") throw Object.assign(new Error(String(check)), { code: "SQLITE_CORRUPT" });
    });
  }
  return withStore(db, {}, (target) => {
    const itself = files.find((file) => realpathSync(file) === realpathSync(db));
    if (itself !== undefined)
      throw new UsageError(`${itself} is the database to merge into. Leave it out, or change --db.`);
    const tally: MergeSummary = { calls: 0, attempts: 0, attention: 0, conflicts: [] };
    target.write(() => {
      for (const file of files) {
        const source = openStore(file, { readonly: true });
        try {
          source.snapshot(() => copyAll({ source, target, tally }));
        } finally {
          source.close();
        }
      }
      const stale = runsBeforeRedo(target.db).map((id) => shortId({ id }));
      if (stale.length > 0) {
        throw new CotlabError(
          `Nothing was merged: results made with --redo would be mixed with older ones (runs ${stale.join(", ")}).\n` +
            "Redo every shard, and merge only those into a new --db.",
        );
      }
      settleRevisions(target.db);
    });
    return tally;
  });
}
