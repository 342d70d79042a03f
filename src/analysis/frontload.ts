import type { Frontload } from "../report/types.ts";
import { type Panel, pick } from "./pairing.ts";
import { differenceOf, flag, onCommonItems, rateOf, type Series, where } from "./series.ts";

const leaked = flag("leaked");

/** Without the items whose rationale still gave the answer away. */
export const withoutLeaks = (series: Series): Series => where(series, (attempt) => leaked(attempt) !== 1);

function rowOf(panel: Panel, whole: Series, items: Frontload["items"]): Frontload | [] {
  const references = ["direct", "cot"].flatMap((method) => pick(panel, method, whole) ?? []);
  const [series, ...others] = onCommonItems([items === "all" ? whole : withoutLeaks(whole), ...references]);
  const [direct, cot] = [pick(others, "direct"), pick(others, "cot")];
  const frontload = rateOf(series);
  if (!frontload) return [];
  const { model, task, variant, id } = series.condition;
  return {
    model,
    task,
    variant,
    condition: id,
    items,
    direct: direct ? rateOf(direct) : null,
    cot: cot ? rateOf(cot) : null,
    frontload,
    vs_cot: differenceOf(series, cot),
    vs_direct: differenceOf(series, direct),
    leaked: items === "all" ? rateOf(series, leaked) : null,
    complete: [series, ...others].every(({ complete }) => complete),
  };
}

export function frontloadOf(panels: readonly Panel[]): Frontload[] {
  return panels.flatMap((panel) =>
    panel
      .filter(({ condition }) => condition.method === "frontload")
      .flatMap((series) => [rowOf(panel, series, "all"), rowOf(panel, series, "no-leak")].flat()),
  );
}
