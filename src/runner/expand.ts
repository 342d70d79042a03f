/** Turns arms into conditions: one for each task, each point of a sweep and each draw. */

import { openPrompts, type PromptLibrary } from "../core/prompts.ts";
import type { Registry } from "../core/registry.ts";
import type { DataSource } from "../core/request.ts";
import { ALL_SETTINGS, type ConditionSettings, type Settings } from "../core/settings.ts";
import type { Task } from "../core/task.ts";
import { CotlabError, UsageError, unknownName } from "../errors.ts";
import { memo } from "../memo.ts";
import { type Progress, SILENT } from "../progress.ts";
import type { Design } from "./arms.ts";
import { checkShots, loadDataset, taskAt } from "./dataset.ts";
import { withDraws } from "./draws.ts";
import { selectItems } from "./items.ts";
import { checkSettingNames, methodSettings } from "./method-settings.ts";
import { findNames } from "./names.ts";
import { type ConditionSpec, templatesOf } from "./spec.ts";

/** One for each point of a sweep. The largest budget comes first, since the smaller ones reuse its thinking. */
function sweepOf(settings: Settings): ConditionSettings[] {
  const lists = { ...settings, thinkingBudget: [settings.thinkingBudget].flat().sort((a = 0, b = 0) => b - a) };
  let points: object[] = [settings];
  for (const { name } of ALL_SETTINGS.filter(({ sweep }) => sweep)) {
    points = points.flatMap((point) => [lists[name]].flat().map((value) => ({ ...point, [name]: value })));
  }
  return points;
}

function checkSettings(task: Task, { shots, replyFormat, maxTokens, thinkingBudget = 0 }: ConditionSettings): void {
  checkShots(task, shots);
  if (replyFormat !== undefined && !(task.replyFormats ?? ["free"]).includes(replyFormat)) {
    throw new UsageError(`${task.name} has no JSON reply to scaffold. Use --reply-format free for it.`);
  }
  if (maxTokens !== undefined && maxTokens <= thinkingBudget) {
    throw new UsageError(
      `--max-tokens ${maxTokens} leaves no room for an answer after ${thinkingBudget} tokens of thinking.`,
    );
  }
}

/** Checks every name and setting, and then loads the data. Conditions over the same items share one `dataset`. */
export async function expand(
  design: Design,
  registry: Registry,
  data: DataSource,
  progress: Progress = SILENT,
): Promise<ConditionSpec[]> {
  const { arms, baseline } = design;
  const names = await findNames(
    arms.map(({ tasks, method }) => ({ tasks, methods: [method] })),
    registry,
  );
  const libraries = new Map<string | undefined, PromptLibrary>();
  const combinations = arms.flatMap((arm) => {
    const library = memo(libraries, arm.settings.prompts, () => openPrompts(arm.settings.prompts));
    return arm.tasks.map(names.task).flatMap((named) =>
      sweepOf({ ...arm.settings, shots: arm.settings.shots ?? named.shots?.default }).map((settings) => {
        const task = taskAt(named, settings.shots);
        checkSettings(task, settings);
        const method = names.method(arm.method, task);
        // Refuses a value out of range before any data is downloaded.
        methodSettings({ method, task, settings });
        const prompts = library.select(templatesOf(task, method), { instruction: settings.instruction });
        return { arm: arm.name, library, named, task, method, prompts, settings };
      }),
    );
  });
  const setNames = arms.flatMap(({ settings }) => Object.keys(settings.set ?? {}));
  checkSettingNames(setNames, combinations);
  for (const { name, ownSet } of arms) {
    const own = combinations.filter(({ arm }) => arm === name);
    checkSettingNames(ownSet, own);
  }
  const compared = [...new Set(combinations.map(({ arm, method }) => arm ?? method.name))];
  if (baseline !== undefined && !compared.includes(baseline)) throw unknownName("baseline", baseline, compared);

  const specs: ConditionSpec[] = [];
  for (const named of new Set(combinations.map((one) => one.named))) {
    const loaded = new Map<number | undefined, Pick<ConditionSpec, "dataset" | "items">>();
    const load = async (task: Task, shots: number | undefined) => {
      const dataset = loaded.get(shots)?.dataset ?? (await loadDataset(task, data, shots));
      const shared = loaded.get(shots) ?? { dataset, items: selectItems(task.name, dataset.items, design) };
      loaded.set(shots, shared);
      return shared;
    };
    const itemsFingerprint = await load(named, named.shots?.default).then(
      ({ dataset }) => dataset.fingerprint,
      // Rows that cannot be demonstrations can still be asked with no shots. If the default is asked for, it fails below.
      (error: unknown) => (error instanceof CotlabError ? null : Promise.reject(error)),
    );
    for (const { named: _, ...own } of combinations.filter((one) => one.named === named)) {
      const { dataset, items } = await load(own.task, own.settings.shots);
      specs.push({ ...own, task: dataset.task, dataset, itemsFingerprint, items, data, pooled: [] });
    }
  }
  return withDraws(specs, progress);
}
