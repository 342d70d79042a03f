import type { About, Chart, Figure, Panel } from "./figure.ts";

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

export function withVariant(name: string, variant: string): string {
  return variant === "" ? name : `${name} (${variant})`;
}

export const methodOf = (row: { readonly method: string; readonly variant: string }): string =>
  withVariant(row.method, row.variant);

export const subjectOf = (row: { readonly task: string; readonly variant: string }): string =>
  withVariant(row.task, row.variant);

export function panelsOf<Row, Datum>(
  rows: readonly Row[],
  titleOf: (row: Row) => string,
  dataOf: (row: Row) => readonly Datum[],
): Panel<Datum>[] {
  return [...grouped(rows, titleOf)]
    .map(([title, members]) => ({ title, data: members.flatMap(dataOf) }))
    .filter(({ data }) => data.length > 0);
}

export interface Facets<Row, Datum> {
  readonly rows: readonly Row[];
  /** The title of the panel that a row belongs in, without its model. */
  readonly panel: (row: NoInfer<Row>) => string;
  readonly data: (row: Row) => readonly Datum[];
  readonly chart: (panels: readonly Panel<Datum>[]) => Chart;
}

/** No figure where there are no data, one where the models fit together, and else one for each model. */
export function figuresOf<Row extends { readonly model: string }, Datum>(
  about: About,
  facets: Facets<Row, Datum>,
): Figure[] {
  const views = [...grouped(facets.rows, ({ model }) => model)]
    .map(([model, rows]) => ({ model, panels: panelsOf(rows, facets.panel, facets.data) }))
    .filter(({ panels }) => panels.length > 0);
  const together = views.flatMap(({ model, panels }) =>
    panels.map(({ title, data }) => ({ title: [model, title].filter(Boolean).join(" · "), data })),
  );
  if (views.length > 1 && together.length <= MAX_SHARED_PANELS) {
    return [{ ...about, model: null, chart: facets.chart(together) }];
  }
  return views.map(({ model, panels }) => ({ ...about, model, chart: facets.chart(panels) }));
}
