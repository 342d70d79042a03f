import type * as Plot from "@observablehq/plot";
import { fixed, percent, points } from "../../analysis/numbers.ts";
import { widest } from "./text-layout.ts";

const MIN_TICK_SPACING = 26;

export interface Axis {
  readonly label: string;
  /** `rate` and `points` are fractions, shown in percent and as a signed difference in percentage points. */
  readonly unit: "rate" | "points" | "count" | "number";
  readonly log?: boolean;
}

export const ACCURACY: Axis = { label: "Accuracy (%)", unit: "rate" };
export const DISTANCE: Axis = { label: "Distance (tokens)", unit: "count" };

export interface Scale {
  readonly type: "linear" | "log";
  readonly domain: [number, number];
}

/** Rounded as the tables round, so that the two never differ in the last digit. */
export function formatValue({ unit }: Axis, value: number): string {
  const wording = { rate: percent, points, count: fixed(0), number: fixed(2) }[unit];
  return wording(value).replace("-", "−");
}

const TICK = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3, signDisplay: "negative" });

export function formatTick({ unit }: Axis, value: number): string {
  if (unit === "count" && value >= 10_000) return `${TICK.format(value / 1000)}k`;
  const text = TICK.format(unit === "rate" || unit === "points" ? value * 100 : value).replace("-", "−");
  return unit === "points" && value > 0 ? `+${text}` : text;
}

/** The step of 1, 2 or 5 times a power of ten that cuts `span` into at most `parts`. */
function roundStep(span: number, parts: number): number {
  const power = 10 ** Math.floor(Math.log10(span / parts));
  return power * ([1, 2, 5].find((factor) => span / (power * factor) <= parts + 1e-9) ?? 10);
}

/** One scale for all panels of a figure. Only a `number` or a log scale may leave out zero. */
export function scaleOf(axis: Axis, values: readonly (number | null)[]): Scale {
  const known = values.filter((value): value is number => value !== null && Number.isFinite(value));
  if (axis.unit !== "number" && !axis.log) known.push(0);
  let low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 1);
  let high = known.reduce((a, b) => Math.max(a, b), low);
  if (axis.log) return { type: "log", domain: [low / 1.6, high * 1.6] };
  if (high - low < 1e-9) [low, high] = axis.unit === "rate" || axis.unit === "count" ? [0, 1] : [low - 1, high + 1];
  const step = roundStep(high - low, 10);
  return { type: "linear", domain: [Math.floor(low / step + 1e-9) * step, Math.ceil(high / step - 1e-9) * step] };
}

function logTicks([low, high]: Scale["domain"], most: number): number[] {
  const first = Math.floor(Math.log10(low));
  const powers = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, at) => 10 ** (first + at));
  const within = (factors: number[]): number[] =>
    powers.flatMap((power) => factors.map((factor) => factor * power)).filter((tick) => tick >= low && tick <= high);
  return (
    [
      [1, 2, 3, 5, 7],
      [1, 2, 5],
      [1, 3],
    ]
      .map(within)
      .find((ticks) => ticks.length <= most) ?? within([1])
  );
}

/** Round values, at most `parts` + 1 of them. */
export function ticksOf(axis: Axis, { type, domain }: Scale, parts: number): number[] {
  if (type === "log") return logTicks(domain, parts + 1);
  const [low, high] = domain;
  const step = Math.max(roundStep(high - low, parts), axis.unit === "count" ? 1 : 0);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

/** As many ticks as fit side by side in `length` pixels, up to nine. */
export function ticksAcross(axis: Axis, scale: Scale, length: number): number[] {
  const position = scale.type === "log" ? Math.log : (value: number): number => value;
  const pixels = length / (position(scale.domain[1]) - position(scale.domain[0]));
  const fits = (ticks: number[]): boolean => {
    const room = Math.max(MIN_TICK_SPACING, widest(ticks.map((tick) => formatTick(axis, tick))) + 4);
    return ticks.slice(1).every((tick, at) => (position(tick) - position(ticks[at] ?? tick)) * pixels >= room);
  };
  return [8, 6, 5, 4, 3].map((parts) => ticksOf(axis, scale, parts)).find(fits) ?? ticksOf(axis, scale, 2);
}

export function tickOptions(axis: Axis, ticks: number[]): Plot.AxisOptions {
  return { ticks, tickSize: 0, tickPadding: 6, label: null, tickFormat: (tick: number) => formatTick(axis, tick) };
}
