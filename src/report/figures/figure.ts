import type { TopLevelSpec } from "vega-lite";
import { KEY_LABEL, labelledKey, wrap } from "./labels.ts";

export interface Panel<Datum> {
  readonly title: string;
  readonly data: readonly Datum[];
}

/** A Vega-Lite specification with one facet for each panel. */
export type Spec = Extract<TopLevelSpec, { facet: unknown }>;

export type Layer = Extract<Spec["spec"], { layer: unknown }>["layer"][number];

export interface About {
  /** Its file's name. A figure that is drawn once for each model has the model's name added. */
  readonly name: string;
  readonly title: string;
  readonly caption: string;
}

export interface Figure extends About {
  /** Empty where it shows several. */
  readonly model: string;
  /** Those that all of its results share, and that differ from the defaults. */
  readonly settings: string;
  /** Lays its panels out in `room` pixels across. */
  chart(room: number): Spec;
}

/** At a text width of 6.5 inches, the type comes out at 8 points. */
export const FULL_WIDTH = 720;
const PANEL_GAP = 24;

/** A phone shows one panel at a time across its width, and type any smaller would be hard to read. */
export const MAX_PANEL_WIDTH = 400;

export interface Grid {
  readonly columns: number;
  /** Of one panel, with its labels. */
  readonly width: number;
}

/** Two panels stand side by side from this width each, and their labels wrap if they must. */
const MIN_HALF_WIDTH = 300;

/** Up to three panels side by side, each at least `minWidth` wide where the room allows. */
export function gridFor(panels: number, minWidth: number, room: number): Grid {
  const widthOf = (columns: number): number => Math.floor((room + PANEL_GAP) / columns - PANEL_GAP);
  const most = widthOf(3) >= minWidth ? 3 : widthOf(2) >= Math.min(minWidth, MIN_HALF_WIDTH) ? 2 : 1;
  const columns = Math.ceil(panels / Math.ceil(panels / most));
  return { columns, width: Math.min(MAX_PANEL_WIDTH, widthOf(columns)) };
}

/** Repeats `spec` for each panel. Every panel has its own axes, so that it can be read alone. */
export function faceted(
  panels: readonly Panel<object>[],
  columns: number,
  titleWidth: number,
  spec: Spec["spec"],
  independent: readonly ("x" | "y")[] = [],
): Spec {
  const values = panels.flatMap(({ title, data }, at) => {
    // Titles are bold, and so a tenth wider.
    const panel = labelledKey(at, wrap(title, titleWidth / 1.1));
    return data.map((datum) => ({ ...datum, panel }));
  });
  const labels = panels.some(({ title }) => title !== "");
  return {
    data: { values },
    facet: { field: "panel", header: { title: null, labelExpr: KEY_LABEL, labels } },
    columns,
    spacing: PANEL_GAP,
    align: "each",
    spec,
    resolve: {
      axis: { x: "independent", y: "independent" },
      scale: Object.fromEntries(independent.map((channel) => [channel, "independent"])),
    },
  };
}
