import fc from "fast-check";
import { DOMParser } from "linkedom";
import { describe, expect, test } from "vitest";
import { formatTick, formatValue, scaleOf, ticksOf } from "../../../src/report/figures/axis.ts";
import { barChart } from "../../../src/report/figures/bar-chart.ts";
import { figuresOf } from "../../../src/report/figures/facets.ts";
import { heatChart } from "../../../src/report/figures/heat-chart.ts";
import { seriesStyles } from "../../../src/report/figures/legend.ts";
import { lineChart } from "../../../src/report/figures/line-chart.ts";
import { rowChart } from "../../../src/report/figures/row-chart.ts";
import { textWidth, wrap } from "../../../src/report/figures/text-layout.ts";
import { COLOURS, THEMES } from "../../../src/report/figures/theme.ts";

const RATE = { label: "Accuracy (%)", unit: "rate" };
const POINTS = { label: "Gap", unit: "points" };
const estimate = (value, ci_low, ci_high) => ({ value, ci_low, ci_high, n: 20 });
const parse = ({ svg }) => new DOMParser().parseFromString(`<svg>${svg}</svg>`, "image/svg+xml");
const numbers = (element, ...names) => names.map((name) => Number(element.getAttribute(name)));

/** Reads values off a drawing as a person would: by the positions of two tick labels. */
function ruler(drawing, along, ...ticks) {
  const [[a, from], [b, to]] = ticks.map(([label, value]) => {
    const text = [...drawing.querySelectorAll("text")].find(({ textContent }) => textContent === label);
    return [Number(/translate\((.*)\)/.exec(text.getAttribute("transform"))[1].split(",")[along]), value];
  });
  return (pixel) => Number((from + ((pixel - a) / (b - a)) * (to - from)).toFixed(3)) + 0;
}

describe("marks stand where the axes say", () => {
  test("a row's point and interval", () => {
    const data = [{ row: "cot", series: "", estimate: estimate(-0.125, -0.31, 0.07), complete: true }];
    const drawing = parse(rowChart([{ title: "", data }], POINTS).panels[0].draw(600));
    const read = ruler(drawing, 0, ["−20", -0.2], ["0", 0]);
    expect(numbers(drawing.querySelector("circle"), "cx").map(read)).toEqual([-0.125]);
    expect(numbers(drawing.querySelector('[stroke="var(--series-0)"] line'), "x1", "x2").map(read)).toEqual([
      -0.31, 0.07,
    ]);
    expect(drawing.querySelector("circle title").textContent).toBe("cot: −12.5 [−31.0, +7.0], n = 20");
  });

  test("a line's points and intervals, in the order of x", () => {
    const data = [
      { x: 900, series: "a", estimate: estimate(0.2, 0.1, 0.35), complete: true },
      { x: 150, series: "a", estimate: estimate(0.5, 0.4, 0.6), complete: true },
    ];
    const drawing = parse(
      lineChart([{ title: "", data }], { x: { label: "", unit: "count" }, y: RATE }).panels[0].draw(600),
    );
    const [readX, readY] = [ruler(drawing, 0, ["200", 200], ["800", 800]), ruler(drawing, 1, ["20", 0.2], ["60", 0.6])];
    const points = [...drawing.querySelectorAll("circle")].map((dot) => numbers(dot, "cx", "cy"));
    expect(points.map(([x, y]) => [Math.round(readX(x)), readY(y)])).toEqual([
      [150, 0.5],
      [900, 0.2],
    ]);
    expect(numbers(drawing.querySelector('[stroke="var(--series-0)"] line'), "y1", "y2").map(readY)).toEqual([
      0.4, 0.6,
    ]);
  });

  test("a bar's parts", () => {
    const data = [{ row: "x", parts: [0.25, 0, 0.75], total: "n = 4" }];
    const drawing = parse(barChart([{ title: "", data }], RATE, ["a", "b", "c"]).panels[0].draw(600));
    const read = ruler(drawing, 0, ["0", 0], ["100", 1]);
    const ends = [...drawing.querySelectorAll("rect")]
      .map((part) => numbers(part, "x", "width"))
      .map(([x, width]) => [read(x), read(x + width)]);
    expect(ends).toEqual([
      [0, 0.25],
      [0.25, 1],
    ]);
  });

  test("a head's cell, at its layer and head", () => {
    const data = [{ layers: 3, heads: 2, values: [0, 0, 0, 0, 0, 0.5] }];
    const drawing = parse(heatChart([{ title: "", data }], RATE).panels[0].draw(300));
    expect(drawing.querySelector('[fill="#fde725"]').getAttribute("d")).toBe("M2 1h1v1h-1z");
  });
});

test("an incomplete result is hollow, and the legend says so", () => {
  const chartOf = (complete) =>
    rowChart([{ title: "", data: [{ row: "a", series: "", estimate: estimate(0.5, 0, 1), complete }] }], RATE);
  expect(chartOf(false).panels[0].draw(300).svg).toContain('fill="var(--paper)"');
  expect(chartOf(false).legend(300).svg).toContain("incomplete");
  expect(chartOf(true).panels[0].draw(300).svg).not.toContain("var(--paper)");
});

test("models share a small figure, and each gets its own when it would be large", () => {
  const figures = (tasks) =>
    figuresOf(
      {},
      {
        rows: ["a", "b"].flatMap((model) =>
          tasks.map((task) => ({ model, task, variant: "seed=1", settings: { seed: 1 } })),
        ),
        panel: ({ task }) => task,
        data: (row) => [row],
        chart: (panels) => panels.map(({ title }) => title),
      },
    );
  expect(figures(["x"])).toEqual([{ model: "", settings: "seed=1", chart: ["a · x", "b · x"] }]);
  expect(figures([..."wxyz"]).map(({ model }) => model)).toEqual(["a", "b"]);
  expect(figures([])).toEqual([]);
});

test("a scale holds every value, and its ticks are distinct", () => {
  const value = fc.integer({ min: -1000, max: 1000 }).map((whole) => whole / 1000);
  fc.assert(
    fc.property(fc.array(value, { minLength: 1 }), fc.constantFrom("points", "number"), (values, unit) => {
      const axis = { label: "", unit };
      const scale = scaleOf(axis, values);
      expect(scale.domain[0]).toBeLessThanOrEqual(Math.min(...values) + 1e-9);
      expect(scale.domain[1]).toBeGreaterThanOrEqual(Math.max(...values) - 1e-9);
      const labels = ticksOf(axis, scale, 6).map((tick) => formatTick(axis, tick));
      expect(new Set(labels).size).toBe(labels.length);
      expect(labels.length).toBeGreaterThan(1);
    }),
  );
});

test("a difference that rounds to zero has no sign", () => {
  expect([-0.0001, 0, 0.0001, 0.05].map((value) => formatValue(POINTS, value))).toEqual(["0.0", "0.0", "0.0", "+5.0"]);
});

test("a wrapped label fits its width, and says so where it leaves something out", () => {
  fc.assert(
    fc.property(fc.string({ maxLength: 120, size: "max" }), fc.integer({ min: 40, max: 300 }), (text, width) => {
      const lines = wrap(text, width);
      for (const line of lines) expect(textWidth(line.trimEnd())).toBeLessThanOrEqual(width);
      if (!lines.includes("…")) expect(lines.join("").replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
    }),
  );
});

test("49 series all look different", () => {
  const styles = seriesStyles(Array.from({ length: 49 }, (_, at) => String(at)));
  expect(new Set(styles.map(({ colour, symbol }) => colour + symbol)).size).toBe(49);
});

test.each(THEMES)("text in the %s theme has WCAG's contrast of 4.5", (theme) => {
  const luminance = (hex) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => {
      const channel = Number.parseInt(hex.slice(1 + 2 * at, 3 + 2 * at), 16) / 255;
      return sum + weight * (channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4);
    }, 0.05);
  for (const name of ["ink", "muted"]) {
    const ratio = luminance(COLOURS[theme][name]) / luminance(COLOURS[theme].paper);
    expect(Math.max(ratio, 1 / ratio)).toBeGreaterThan(4.5);
  }
});
