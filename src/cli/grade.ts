import { z } from "zod";
import { openPrompts } from "../core/prompts.ts";
import type { Ask } from "../core/request.ts";
import { openData } from "../download/datasets.ts";
import { resolveModel } from "../engines/resolve.ts";
import { splitThinking } from "../engines/thinking.ts";
import { CotlabError } from "../errors.ts";
import { readJsonLines } from "../json-lines.ts";
import { findTask } from "../library/registry.ts";
import { Caller, completionOf } from "../runner/caller.ts";
import { loadDataset } from "../runner/dataset.ts";
import { EnginePool } from "../runner/engine-pool.ts";
import { gradeReply } from "../runner/grade.ts";
import { configure } from "../runner/model.ts";
import { prepareCall } from "../runner/request.ts";
import { templatesOf } from "../runner/spec.ts";
import { printJsonLine } from "./output.ts";
import { terminalProgress } from "./progress.ts";
import { type EngineFlags, engineOptionsOf } from "./run-flags.ts";

interface Flags extends EngineFlags {
  readonly task: string;
  readonly judge?: string;
}

const ROW = z.object({
  item: z.preprocess((id) => (typeof id === "string" && /^\d+$/.test(id) ? Number(id) : id), z.int().min(0)),
  reply: z.string(),
  stop: z.string().nullish(),
});

const NO_JUDGE: Ask = async () => ({ text: "", cutOff: false, thinking: "", callId: 0, logprobs: [] });

/** Grades a file of replies made elsewhere, in order. Nothing is stored. A judge's score is null without one. */
export async function grade(path: string, flags: Flags): Promise<void> {
  const task = await findTask(flags.task);
  const progress = terminalProgress();
  if (task.summary !== undefined) progress.note(task.summary);
  const rows = await readJsonLines(path, ROW);
  const data = openData(progress);
  const { items, longestAnswer } = await loadDataset(task, data);
  const work = rows.map(({ line, value }) => {
    const item = items[value.item];
    if (item !== undefined) return { ...value, item };
    throw new CotlabError(
      `${path}, line ${line}: ${task.name} has no item ${value.item}. Its last is ${items.length - 1}.`,
    );
  });

  const caller = new Caller(new EnginePool(engineOptionsOf(flags), progress));
  let judge = NO_JUDGE;
  const unscored = task.judged && flags.judge === undefined;
  if (unscored) progress.note(`A judge gives ${task.name} its score, which is null without --judge.`);
  if (task.judged && flags.judge !== undefined) {
    const target = configure(await resolveModel(flags.judge, { progress }), flags.thinking, flags.context);
    judge = async (request) => {
      const call = await caller.call(prepareCall(request, target, { maxTokens: flags.maxTokens, longestAnswer }, ""));
      if (call.stop !== "overflow") return completionOf(call);
      throw new CotlabError("A reply does not fit the judge's window. Choose another --judge.");
    };
  }

  const grading = { task, data, prompts: openPrompts().select(templatesOf(task)) };
  try {
    for (const { item, reply, stop } of work) {
      const { text, unfinished } = splitThinking(reply);
      const grade = await gradeReply(grading, item, { text, cutOff: stop === "length" || unfinished }, judge);
      await printJsonLine({
        item: item.id,
        outcome: stop === "overflow" ? "overflow" : grade.outcome,
        answer: grade.answer?.text ?? null,
        score: unscored ? null : grade.score,
        details: unscored ? null : grade.details,
      });
    }
  } finally {
    await caller.pool.close();
  }
}
