/** Keeps the files that a run was made from, so that the database alone shows how each number came about. */

import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { parseDocument, visit } from "yaml";
import type { Method } from "../core/method.ts";
import type { Task } from "../core/task.ts";
import { packageFile } from "../paths.ts";
import { proseWithoutSecrets, withoutSecrets } from "../secrets.ts";
import { readConditions, updateCondition } from "../store/conditions.ts";
import type { Condition } from "../store/rows.ts";
import { keepSources, type Source } from "../store/sources.ts";
import type { Store } from "../store/store.ts";
import { keepTaskFiles } from "../store/task-files.ts";
import { readTextFile } from "../text-file.ts";
import type { RunnableCondition } from "./condition.ts";
import { graderFingerprint, questionsFingerprint } from "./dataset.ts";
import type { Job } from "./prepare.ts";

const COMMENT = /(?<=^|\s)#.*/gm;

/** A value that has a secret is written again in double quotes. The rest stays as it was typed. */
export function yamlWithoutSecrets(text: string): string {
  let [written, from] = ["", 0];
  visit(parseDocument(text), {
    Scalar(_, { value, range }) {
      if (typeof value !== "string" || !range) return;
      const hidden = proseWithoutSecrets(withoutSecrets(value));
      if (hidden === value) return;
      written += text.slice(from, range[0]) + JSON.stringify(hidden);
      // A block scalar's range includes its last line break.
      from = text.slice(0, range[1]).trimEnd().length;
    },
  });
  return (written + text.slice(from)).replace(COMMENT, proseWithoutSecrets);
}

/** Those that are the same for all of a run's conditions. */
function* sourcesOfRun({ file, chatTemplate }: Job["design"], conditions: readonly string[]): Generator<Source> {
  if (file !== undefined) {
    const path = dirname(file) === packageFile("experiments") ? basename(file) : file;
    yield { kind: "experiment", path, text: yamlWithoutSecrets(readTextFile(file)), conditions };
  }
  if (chatTemplate !== undefined) {
    yield { kind: "chat-template", path: resolve(chatTemplate), text: readTextFile(chatTemplate), conditions };
  }
}

function moduleSources({ modules = [] }: Task | Method, conditions: readonly string[]): Source[] {
  const paths = modules.filter((path) => !path.endsWith(".node"));
  return paths.map((path) => ({ kind: "module", path, text: readFileSync(path, "utf8"), conditions }));
}

function* sourcesOf({ task, method, prompts, record }: RunnableCondition): Generator<Source> {
  const conditions = [record.key];
  for (const [name, text] of prompts.texts) yield { kind: "template", path: `${name}.jinja`, text, conditions };
  yield* moduleSources(task, conditions);
  yield* moduleSources(method, conditions);
}

/** Keeps the edited files by which a condition has been graded again, with each run that asked for it. */
export function recordGrader(store: Store, task: Task, condition: Condition): void {
  store.write(() => {
    keepTaskFiles(store.db, task, condition);
    for (const runId of store.runTable.idsFor(condition.id)) {
      keepSources(store.db, runId, moduleSources(task, [condition.key]));
    }
  });
}

export function recordSources({ db }: Store, runId: string, { design, conditions, progress }: Job): void {
  const byKey = new Map(conditions.map((condition) => [condition.record.key, condition]));
  keepSources(db, runId, [
    ...sourcesOfRun(design, [...byKey.keys()]),
    ...conditions.flatMap((one) => [...sourcesOf(one)]),
  ]);
  const copied = new Set<string>();
  for (const stored of readConditions(db)) {
    const { task, dataset } = byKey.get(stored.key) ?? {};
    if (!task?.traits.own || dataset === undefined) continue;
    updateCondition(db, stored.id, {
      questionsFingerprint: stored.questionsFingerprint ?? questionsFingerprint(dataset),
      graderFingerprint: stored.graderFingerprint ?? graderFingerprint(dataset),
    });
    const name = `${stored.task} ${stored.dataFingerprint}`;
    const refusal = copied.has(name) ? undefined : keepTaskFiles(db, task, stored);
    if (refusal !== undefined) progress.note(refusal);
    copied.add(name);
  }
}
