import type { About, Chart, Figure, Panel } from "./figure.ts";
import { sharedSettings } from "./names.ts";

/** Several models share a figure while it stays this small; beyond that each gets its own. */
const MAX_SHARED_PANELS = 6;

/** In the order in which the keys first appear. */
export function grouped<Row>(rows: readonly Row[], keyOf: (row: Row) => string): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    const group = groups.get(keyOf(row));
    if (group) group.push(row);
    else groups.set(keyOf(row), [row]);
  }
  return groups;
}

export interface Facets<Row, Datum> {
  /** The settings that all rows share are stated once, and are gone from the `variant` that `panel` and `data` see. */
  readonly rows: readonly Row[];
  /** The title of the panel that a row belongs in, without its model. */
  readonly panel: (row: NoInfer<Row>) => string;
  readonly data: (row: Row) => readonly Datum[];
  readonly chart: (panels: readonly Panel<Datum>[]) => Chart;
}

/** No figure where there are no data, one where the models fit together, and else one for each model. */
export function figuresOf<Row extends { readonly model: string; readonly variant: string }, Datum>(
  about: About,
  { rows, panel, data, chart }: Facets<Row, Datum>,
): Figure[] {
  const { settings, rest } = sharedSettings(rows);
  const panelsOf = (own: readonly Row[]): Panel<Datum>[] =>
    [...grouped(own, panel)]
      .map(([title, members]) => ({ title, data: members.flatMap(data) }))
      .filter((made) => made.data.length > 0);
  const views = [...grouped(rest, ({ model }) => model)]
    .map(([model, own]) => ({ model, panels: panelsOf(own) }))
    .filter(({ panels }) => panels.length > 0);
  const together = views.flatMap(({ model, panels }) =>
    panels.map((one) => ({ ...one, title: [model, one.title].filter(Boolean).join(" · ") })),
  );
  const shown = views.length > 1 && together.length <= MAX_SHARED_PANELS ? [{ model: "", panels: together }] : views;
  return shown.map(({ model, panels }) => ({ ...about, model, settings, chart: chart(panels) }));
}
