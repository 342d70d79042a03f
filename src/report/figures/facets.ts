import { groupBy } from "../../analysis/group.ts";
import type { Varied } from "../../analysis/settings.ts";
import type { About, Figure, Panel, Spec } from "./figure.ts";
import { sharedSettings } from "./names.ts";

/** Several models share a figure while it stays this small; beyond that each gets its own. */
const MAX_SHARED_PANELS = 6;

export interface Facets<Row, Datum> extends Omit<About, "caption"> {
  readonly caption?: string;
  /** The settings that all rows share are stated once, and are gone from the `variant` that `panel` and `data` see. */
  readonly rows: readonly Row[];
  /** The title of the panel that a row belongs in, without its model. */
  readonly panel: (row: NoInfer<Row>) => string;
  /** Rows that differ in this go in different panels, even under one title. */
  readonly apart?: (row: NoInfer<Row>) => unknown;
  readonly data: (row: Row) => readonly Datum[];
}

type Faceted = Varied & { readonly model: string };

/**
 * Makes figures of one kind of chart: none without data, one where the models fit together, and else one for each.
 * `howToRead` ends every caption.
 */
export const figuresBy =
  <Datum, Options>(chart: (panels: readonly Panel<Datum>[], options: Options, room: number) => Spec, howToRead = "") =>
  <Row extends Faceted>(facets: Facets<Row, Datum> & Options): Figure[] => {
    const { name, title, caption = "", rows, panel, apart, data } = facets;
    const { settings, rest } = sharedSettings(rows);
    const panelsOf = (own: readonly Row[]): Panel<Datum>[] =>
      groupBy(own, (row) => [panel(row), apart?.(row)])
        .map((members) => ({ title: panel(members[0]), data: members.flatMap(data) }))
        .filter((made) => made.data.length > 0);
    const views = groupBy(rest, ({ model }) => model)
      .map((own) => ({ model: own[0].model, panels: panelsOf(own) }))
      .filter(({ panels }) => panels.length > 0);
    const together = views.flatMap(({ model, panels }) =>
      panels.map((one) => ({ ...one, title: [model, one.title].filter(Boolean).join(" · ") })),
    );
    const shown = views.length > 1 && together.length <= MAX_SHARED_PANELS ? [{ model: "", panels: together }] : views;
    const about = { name, title, caption: `${caption} ${howToRead}`.trim(), settings };
    return shown.map(({ model, panels }) => ({ ...about, model, chart: (room) => chart(panels, facets, room) }));
  };
