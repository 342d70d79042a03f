/** How figures and the HTML page name a row. */
import type { ConditionRef } from "../../analysis/series.ts";
import { commonSettings, settingsBeyond, settingsText, type Varied } from "../../analysis/settings.ts";
import type { Study } from "../../analysis/study.ts";

export function withVariant(name: string, variant: string): string {
  return variant === "" ? name : `${name} (${variant})`;
}

export function methodOf(row: { readonly arm: string; readonly variant: string }): string {
  return withVariant(row.arm, row.variant);
}

export function taskOf(row: { readonly task: string; readonly variant: string }): string {
  return withVariant(row.task, row.variant);
}

/** The line that a row's point lies on. Dummy rationales that differ only in length make one. */
export function lineOf({ series }: Study, row: ConditionRef): string {
  const dummy = series.find(({ condition }) => condition.id === row.condition)?.condition.methodTraits.dummy;
  return !dummy ? row.method : dummy.placement === "response" ? dummy.kind : `${dummy.kind}, ${dummy.placement}`;
}

/** The settings that every row has, and the rows with only their other settings. */
export function sharedSettings<Row extends Varied>(rows: readonly Row[]): { settings: string; rest: Row[] } {
  const common = commonSettings(rows);
  const rest = rows.map((row) => {
    const settings = settingsBeyond(row.settings, common);
    return { ...row, settings, variant: settingsText(settings) };
  });
  return { settings: settingsText(common), rest };
}
