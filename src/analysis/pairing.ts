import type { Condition } from "../store/rows.ts";
import type { Series } from "./series.ts";

/**
 * Two conditions are compared only if they agree on these. Any other setting belongs to the method, as does
 * `prompts`, which is a hash of the edited templates that this one method uses.
 */
const SHARED_SETTINGS = ["max-tokens", "reply-format", "shots", "thinking"];

/** In order of first appearance. */
export function groupBy<T>(rows: readonly T[], keyOf: (row: T) => unknown): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const row of rows) {
    const key = JSON.stringify(keyOf(row));
    const group = groups.get(key);
    if (group) group.push(row);
    else groups.set(key, [row]);
  }
  return [...groups.values()];
}

/** The shared settings that differ from the defaults, in words, but for those in `apart`. */
export function sharedVariant({ settings }: Condition, apart: readonly string[] = []): string {
  return SHARED_SETTINGS.filter((name) => name in settings && !apart.includes(name))
    .map((name) => `${name}=${settings[name]}`)
    .join(",");
}

/** The rest of the variant. */
export function ownSettings({ variant, settings }: Condition): string[] {
  const shared = SHARED_SETTINGS.map((name) => `${name}=${settings[name]}`);
  return variant.split(",").filter((part) => part !== "" && !shared.includes(part));
}

/** Equal for conditions that may stand in one comparison, average or slope. */
export function likeSettings(condition: Condition, apart: readonly string[] = []): unknown {
  return [sharedVariant(condition, apart), condition.replyFormat, !apart.includes("thinking") && condition.thinking];
}

/** A method's own settings but for the judge, which only some tasks ask. */
export function armSettings(condition: Condition): string[] {
  return ownSettings(condition).filter((part) => !part.startsWith("judge="));
}

/** The variant of a row that spans several tasks. */
export function armVariant(condition: Condition): string {
  return [sharedVariant(condition), ...armSettings(condition)].filter(Boolean).join(",");
}

/** Equal for one method under its own settings, whatever the task. */
export function armOf(condition: Condition): string {
  return JSON.stringify([condition.method, armSettings(condition)]);
}

/** All methods of one model on the same items under like settings. */
export type Panel = readonly [Series, ...Series[]];

export function panelsOf(all: readonly Series[]): Panel[] {
  return groupBy(all, ({ condition }) => [
    condition.model,
    condition.task,
    condition.dataFingerprint,
    likeSettings(condition),
  ]);
}

/** Where the data changed between runs, and only one version can stand for a task: the newest. */
export function newestOf(panels: readonly Panel[], keyOf: (condition: Condition) => unknown): Panel[] {
  const age = (panel: Panel): number => Math.max(...panel.map(({ condition }) => condition.id));
  return groupBy(panels, ([{ condition }]) => keyOf(condition)).map((versions) =>
    versions.reduce((newest, panel) => (age(panel) > age(newest) ? panel : newest)),
  );
}

/**
 * The panel's series for `method`. Among several it is the one whose own settings are nearest to those of `near`, or
 * to the defaults: `aot` at `example-seed=1` pairs with `cot` at that seed where there is one. Next comes the same
 * revision, and then the newest.
 */
export function pick(panel: readonly Series[], method: string, near?: Series): Series | undefined {
  const chosen = (condition: Condition): string[] =>
    ownSettings(condition).filter((part) => !part.startsWith("revision="));
  const wanted = near ? chosen(near.condition) : [];
  const otherRevision = ({ condition }: Series): number =>
    Number(!near || condition.settings.revision !== near.condition.settings.revision);
  const strangeness = ({ condition, promptsRun }: Series): number => {
    const editedTogether = promptsRun !== undefined && promptsRun === near?.promptsRun;
    const agrees = (part: string): boolean => wanted.includes(part) || (editedTogether && part.startsWith("prompts="));
    return chosen(condition).reduce((sum, part) => sum + (agrees(part) ? -1 : wanted.length + 1), 0);
  };
  return panel
    .filter(({ condition }) => condition.method === method)
    .sort(
      (a, b) =>
        strangeness(a) - strangeness(b) || otherRevision(a) - otherRevision(b) || b.condition.id - a.condition.id,
    )[0];
}

export function baselineMethod({ family }: Condition, chosen: string | undefined): string {
  return chosen ?? (family === "pattern" ? "direct" : "cot");
}

/** Each series with its baseline, where it has one. */
export function withBaselines(panels: readonly Panel[], chosen: string | undefined): [Series, Series | undefined][] {
  return panels.flatMap((panel) =>
    panel.map((series): [Series, Series | undefined] => {
      const method = baselineMethod(series.condition, chosen);
      return [series, series.condition.method === method ? undefined : pick(panel, method, series)];
    }),
  );
}
