import type { Cost, Spread, Tokens } from "../report/types.ts";
import { outputTokens, promptTokens } from "./accuracy.ts";
import { armOf, armVariant, groupBy, likeSettings, newestOf, type Panel } from "./pairing.ts";
import { countsInAverages, isDiagnostic, JUDGE_CHECK } from "./papers.ts";
import { correct, type Measure, refOf, type Series } from "./series.ts";
import { rate } from "./stats/estimates.ts";
import { meanOf, sampleOf, sumOf } from "./stats/sample.ts";

/** Table 2 of The Curse of CoT prices a prompt token at a quarter of an output token. */
const PROMPT_WEIGHT = 0.25;

export const totalTokens: Measure = (attempt) => {
  const [input, output] = [promptTokens(attempt), outputTokens(attempt)];
  return input === null || output === null ? null : input + output;
};

const counted = ({ attempts }: Series): Series["attempts"] => attempts.filter((each) => totalTokens(each) !== null);

export function tokensOf(all: readonly Series[]): Tokens[] {
  return all.flatMap((series) => {
    const attempts = counted(series);
    const n = attempts.length;
    if (n === 0 || series.condition.task === JUDGE_CHECK) return [];
    const spread = (measure: Measure): Spread => {
      const mean = meanOf(attempts, measure) ?? 0;
      const squares = sumOf(attempts, (attempt) => ((measure(attempt) ?? mean) - mean) ** 2);
      return { mean, sd: n > 1 ? Math.sqrt(squares / (n - 1)) : null };
    };
    return {
      ...refOf(series.condition),
      n,
      input: spread(promptTokens),
      output: spread(outputTokens),
      total: spread(totalTokens),
      calls: sumOf(attempts, ({ calls }) => calls) / n,
      complete: series.complete,
    };
  });
}

/** For one series, or the mean over several tasks of one model and method. */
function costOf(tasks: readonly [Series, ...Series[]]): Cost | [] {
  const { model, task, method, variant, id, thinking } = tasks[0].condition;
  const accuracy = rate(...tasks.map(({ attempts }) => [sampleOf(attempts, correct)]));
  if (!accuracy) return [];
  const attempts = tasks.map(counted);
  const tokens = (measure: Measure): number | null => {
    const means = attempts.map((ofTask) => meanOf(ofTask, measure));
    return means.includes(null) ? null : meanOf(means, (value) => value);
  };
  const [prompt, output] = [tokens(promptTokens), tokens(outputTokens)];
  return {
    model,
    task: tasks.length > 1 ? null : task,
    tasks: tasks.map(({ condition }) => condition.task),
    method,
    variant: tasks.length > 1 ? armVariant(tasks[0].condition) : variant,
    condition: tasks.length > 1 ? null : id,
    thinking,
    accuracy,
    prompt_tokens: prompt,
    output_tokens: output,
    thinking_tokens: tokens(({ thinkingTokens }) => thinkingTokens),
    cost: prompt === null || output === null ? null : PROMPT_WEIGHT * prompt + output,
    complete: tasks.every(({ complete }) => complete),
  };
}

/** A row for each condition, then means over the tasks that every model and method of a family has. */
export function costsOf(panels: readonly Panel[]): Cost[] {
  const solving = ({ condition }: Series): boolean => !isDiagnostic(condition.method) && condition.task !== JUDGE_CHECK;
  const newest = newestOf(panels, (condition) => [condition.model, condition.task, likeSettings(condition)]);
  const averaged = newest.flat().filter((series) => solving(series) && countsInAverages(series.condition));
  // Thinking, and the room that it needs, are what this table sets side by side. Each row is still of one setting.
  const means = groupBy(averaged, ({ condition }) => [
    condition.family,
    likeSettings(condition, ["thinking", "max-tokens"]),
  ]).flatMap((alike) => {
    const arms = groupBy(alike, ({ condition }) => [condition.model, likeSettings(condition), armOf(condition)]);
    const everywhere = ({ condition: { task, dataFingerprint } }: Series): boolean =>
      arms.every((arm) =>
        arm.some(({ condition }) => condition.task === task && condition.dataFingerprint === dataFingerprint),
      );
    return arms.flatMap((arm) => {
      const [first, ...rest] = groupBy(arm.filter(everywhere), ({ condition }) => condition.task).map(([one]) => one);
      return first && rest.length > 0 ? costOf([first, ...rest]) : [];
    });
  });
  return [...panels.flat().flatMap((series) => (solving(series) ? costOf([series]) : [])), ...means];
}
