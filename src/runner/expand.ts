import type { Method } from "../core/method.ts";
import { openPrompts, type PromptLibrary } from "../core/prompts.ts";
import type { Registry } from "../core/registry.ts";
import type { DataSource, Task } from "../core/task.ts";
import { CotlabError, UsageError } from "../errors.ts";
import { type Progress, SILENT } from "../progress.ts";
import { armsOf, checkBaseline, type Design, type TaskedArm } from "./arms.ts";
import { checkShots, loadDataset, taskAt } from "./dataset.ts";
import { type Undrawn, withDraws } from "./draws.ts";
import { selectItems } from "./items.ts";
import { findNames } from "./names.ts";
import { changedSettings, checkSettingNames } from "./settings.ts";
import { type ConditionSettings, type ConditionSpec, templatesOf } from "./spec.ts";

/** One for each point of a sweep. The largest budget comes first, since the smaller ones reuse its thinking. */
function sweepOf(arm: TaskedArm, temperature: number | undefined): ConditionSettings[] {
  const { replyFormat, maxTokens, thinking, extractAnswer, instruction, stopLoops } = arm;
  const budgets = [arm.thinkingBudget].flat().sort((a = 0, b = 0) => b - a);
  if (maxTokens !== undefined && maxTokens <= (budgets[0] ?? 0)) {
    throw new UsageError(
      `--max-tokens ${maxTokens} leaves no room for an answer after ${budgets[0]} tokens of thinking.`,
    );
  }
  const fixed = { replyFormat, maxTokens, thinking, extractAnswer, instruction, stopLoops, temperature };
  return [arm.effort]
    .flat()
    .flatMap((effort) => budgets.map((thinkingBudget) => ({ ...fixed, effort, thinkingBudget })));
}

/** A method with a `temperature` setting takes the temperature through it. */
function configured(arm: TaskedArm, task: Task, method: Method) {
  const { temperature, replyFormat } = arm;
  if (replyFormat !== undefined && !(task.replyFormats ?? ["free"]).includes(replyFormat)) {
    throw new UsageError(`${task.name} has no JSON reply to scaffold. Use --reply-format free for it.`);
  }
  const hasOwn = temperature !== undefined && method.settings?.(task).temperature !== undefined;
  const set = changedSettings(method, task, { ...(hasOwn && { temperature }), ...arm.set });
  return sweepOf(arm, hasOwn ? undefined : temperature || undefined).map((settings) => ({ set, settings }));
}

/** Checks every name and setting, and then loads the data. Conditions over the same items share one `dataset`. */
export async function expand(
  design: Design,
  registry: Registry,
  data: DataSource,
  progress: Progress = SILENT,
): Promise<ConditionSpec[]> {
  const arms = armsOf(design);
  const names = await findNames(
    arms.map(({ tasks, method }) => ({ tasks, methods: [method] })),
    registry,
  );
  const libraries = new Map<string | undefined, PromptLibrary>();
  const combinations = arms.flatMap((arm) => {
    const library = libraries.get(arm.prompts) ?? openPrompts(arm.prompts);
    libraries.set(arm.prompts, library);
    return arm.tasks.map(names.task).flatMap((named) =>
      [arm.shots ?? named.shots?.default].flat().flatMap((shots) => {
        const task = taskAt(named, shots);
        checkShots(task, shots);
        const method = names.method(arm.method, task);
        const prompts = library.select(templatesOf(task, method), { instruction: arm.instruction });
        return configured(arm, task, method).map((own) => ({
          arm,
          library,
          named,
          task,
          shots,
          method,
          prompts,
          ...own,
        }));
      }),
    );
  });
  checkSettingNames(Object.assign({}, ...arms.map(({ set }) => set)), combinations);
  for (const [name, { set = {} }] of Object.entries(design.arms ?? {})) {
    checkSettingNames(
      set,
      combinations.filter(({ arm }) => arm.name === name),
    );
  }
  checkBaseline(
    design.baseline,
    combinations.map(({ arm, method }) => arm.name ?? method.name),
  );

  const undrawn: Undrawn[] = [];
  const judgeSettings = { thinking: design.thinking, maxTokens: design.maxTokens };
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
    for (const { arm, library, task, shots, named: _, ...rest } of combinations.filter((one) => one.named === named)) {
      const { dataset, items } = await load(task, shots);
      const spec = { ...rest, task: dataset.task, dataset, itemsFingerprint, items, data, judgeSettings };
      undrawn.push({ arm, library, spec: { ...spec, arm: arm.name, pooled: [] } });
    }
  }
  return withDraws(undrawn, progress);
}
