import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { formatValue } from "../../../src/report/figures/axis.ts";
import { barChart } from "../../../src/report/figures/bar-chart.ts";
import { drawFigure } from "../../../src/report/figures/draw.ts";
import { figuresBy } from "../../../src/report/figures/facets.ts";
import { heatChart } from "../../../src/report/figures/heat-chart.ts";
import { textWidth, wrap } from "../../../src/report/figures/labels.ts";
import { lineChart } from "../../../src/report/figures/line-chart.ts";
import { rowChart } from "../../../src/report/figures/row-chart.ts";
import { seriesStyle } from "../../../src/report/figures/series.ts";
import { COLOURS, paint } from "../../../src/report/figures/theme.ts";
import { describeWith } from "../../support/shared.ts";
import { CHROMIUM, crampedText, tab } from "../html/chromium.ts";

const RATE = { label: "Accuracy (%)", unit: "rate" };
const POINTS = { label: "Gap", unit: "points" };
const estimate = (value, ci_low, ci_high) => ({ value, ci_low, ci_high, n: 20 });
const draw = (chart, panels, options) =>
  drawFigure({ title: "", caption: "", model: "", settings: "", chart: (room) => chart(panels, options, room) });
const near = (values, digits = 2) => values.map((value) => expect.closeTo(value, digits));

describeWith(CHROMIUM, "Chromium", "marks stand where the axes say", () => {
  let page;
  beforeAll(async () => {
    page = await tab();
  });

  const show = async (...chart) =>
    page.setContent(`<figure class="figure">${paint(await draw(...chart), "light")}</figure>`);

  /** Where the elements start, have their middle and end, along `side` (x or y). */
  const spans = (selector, side) =>
    page.locator(selector).evaluateAll(
      (all, side) =>
        all.map((mark) => {
          const box = mark.getBoundingClientRect();
          const length = side === "x" ? box.width : box.height;
          return [box[side], box[side] + length / 2, box[side] + length];
        }),
      side,
    );

  /** Reads values off the drawing as a person would: by the positions of two tick labels. */
  async function ruler(side, [first, from], [second, to]) {
    const middleOf = async (label) => (await spans(`.role-axis-label text:text-is("${label}")`, side)).at(-1)[1];
    const [a, b] = [await middleOf(first), await middleOf(second)];
    return async (selector) =>
      (await spans(selector, side)).map((span) => span.map((pixel) => from + ((pixel - a) / (b - a)) * (to - from)));
  }
  const POINT = ".cell .mark-symbol > path";
  const INTERVAL = '.cell line[stroke="#0072b2"]';

  test("a row's point and interval", async () => {
    const data = [{ row: "cot", series: "", estimate: estimate(-0.125, -0.31, 0.07), complete: true }];
    await show(rowChart, [{ title: "", data }], { axis: POINTS });
    const read = await ruler("x", ["−20", -0.2], ["0", 0]);
    expect((await read(POINT))[0][1]).toBeCloseTo(-0.125, 2);
    expect(await read(INTERVAL)).toEqual([near([-0.31, -0.12, 0.07])]);
    expect(await page.locator(`${POINT} title`).textContent()).toBe("cot: −12.5 [−31.0, +7.0], n = 20");
  });

  test("each value and label is level with its own point, whatever the names", async () => {
    const long = (middle) => `${"a ".repeat(60)}${middle}${" z".repeat(60)}`;
    const rows = ["__proto__", "10", "9", long("one"), long("two")];
    const data = rows.map((row, at) => ({ row, series: "", estimate: estimate(at / 10, 0, 1), complete: true }));
    await show(rowChart, [{ title: "constructor", data }], { axis: RATE });
    const read = await ruler("x", ["0", 0], ["100", 1]);
    expect((await read(POINT)).map(([, x]) => x)).toEqual(near([0, 0.1, 0.2, 0.3, 0.4], 1.7));
    const levels = async (selector) => (await spans(selector, "y")).map(([, y]) => y);
    const points = await levels(POINT);
    expect(points).toEqual([...new Set(points)].sort((a, b) => a - b));
    expect(await page.locator(".cell text > title").allTextContents()).toEqual(rows);
    expect(await levels(".cell text:has(title)")).toEqual(near(points, -0.5));
    expect(await levels(".cell .role-mark text:not(:has(title))")).toEqual(near(points, -0.5));
    expect(await crampedText(page)).toEqual([]);
  });

  test("a row with a note spells out its interval", async () => {
    const datum = (row) => ({
      row,
      note: "61.0% → 48.5%",
      series: "",
      estimate: estimate(-0.125, -0.31, 0.07),
      complete: true,
    });
    const panel = { title: "cot minus direct", data: ["a", "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"].map(datum) };
    await show(rowChart, [panel, panel], { axis: POINTS });
    expect(await page.locator(".cell tspan").allTextContents()).toEqual(
      expect.arrayContaining(["a", "61.0% → 48.5%", "−12.5", "[−31.0, +7.0]"]),
    );
    expect(await crampedText(page)).toEqual([]);
  });

  test("a large difference leaves another panel its own axis, zeros come last, and each panel gives its n", async () => {
    const panel = (title, ...values) => ({
      title,
      data: [{ row: "m", series: "", estimate: estimate(...values), complete: true }],
    });
    await show(
      rowChart,
      [panel("floor", 0, 0, 0), panel("small", -0.023, -0.03, -0.016), panel("large", 0.5, 0.4, 0.6)],
      { axis: POINTS },
    );
    const titles = await page.locator(".cell .role-title").allTextContents();
    expect(titles).toEqual(["small", "large", "floor"].map((title) => `${title} · n\u00a0=\u00a020`));
    const [[[left, , right]], [[start, , end]]] = [await spans(INTERVAL, "x"), await spans(POINT, "x")];
    expect(right - left).toBeGreaterThan(3 * (end - start));
  });

  test("a line's points and intervals, in the order of x", async () => {
    const data = [
      { x: 900, series: "a", estimate: estimate(0.2, 0.1, 0.35), complete: true },
      { x: 150, series: "a", estimate: estimate(0.5, 0.4, 0.6), complete: true },
    ];
    await show(lineChart, [{ title: "", data }], { x: { label: "", unit: "count" }, y: RATE });
    const [readX, readY] = [await ruler("x", ["200", 200], ["800", 800]), await ruler("y", ["20", 0.2], ["60", 0.6])];
    expect((await readX(POINT)).map(([, x]) => x)).toEqual(near([150, 900], -1));
    expect((await readY(POINT)).map(([, y]) => y)).toEqual(near([0.5, 0.2]));
    expect(await readY(INTERVAL)).toEqual([near([0.6, 0.5, 0.4]), near([0.35, 0.225, 0.1])]);
  });

  test("a bar's parts", async () => {
    await show(barChart, [{ title: "", data: [{ row: "x", parts: [0.25, 0, 0.75], total: "4" }] }], {
      axis: RATE,
      names: [..."abc"],
    });
    const read = await ruler("x", ["0", 0], ["100", 1]);
    expect(await read(".cell .mark-rect > path")).toEqual([near([0, 0.125, 0.25]), near([0.25, 0.625, 1])]);
    expect(await page.locator(".cell path > title").allTextContents()).toEqual(["x, a: 25.0", "x, c: 75.0"]);
  });

  test("a head's cell, at its layer and head", async () => {
    const values = Array.from({ length: 7 * 3 }, (_, at) => (at === 5 * 3 + 2 ? 0.5 : 0));
    await show(heatChart, [{ title: "", data: [{ layers: 7, heads: 3, values }] }], { axis: RATE });
    const brightest = `${POINT}:last-child`;
    expect(await (await ruler("x", ["3", 3], ["6", 6]))(brightest)).toEqual([near([4.5, 5, 5.5], 1)]);
    expect((await (await ruler("y", ["0", 0], ["1", 1]))(brightest))[0][1]).toBeCloseTo(2, 1);
  });

  test("an incomplete result is hollow, the figure says so, and a series has its legend's colour", async () => {
    const datum = (series, complete) => ({ row: "a", series, estimate: estimate(0.5, 0, 1), complete });
    const paints = (selector) =>
      page
        .locator(selector)
        .evaluateAll((all) => all.map((mark) => ["stroke", "fill"].map((name) => mark.getAttribute(name))));
    await show(rowChart, [{ title: "", data: [datum("y", false), datum("x", true)] }], {
      axis: RATE,
      order: ["x", "unused"],
    });
    const [blue, green] = ["#0072b2", "#009e73"];
    expect(await paints(POINT)).toEqual([
      [blue, blue],
      [green, "#ffffff"],
    ]);
    expect(await paints(".role-legend-symbol path")).toEqual([
      [blue, blue],
      [green, green],
    ]);
    expect(await page.locator(".role-legend-label").allTextContents()).toEqual(["x", "y"]);
    expect(await page.locator("svg").textContent()).toContain("incomplete");
    expect(await draw(rowChart, [{ title: "", data: [datum("x", true)] }], { axis: RATE })).not.toContain("incomplete");
  });
});

test("models share a small figure, and each gets its own when it would be large", () => {
  const figures = (tasks) =>
    figuresBy((panels) => panels.map(({ title }) => title))({
      rows: ["a", "b"].flatMap((model) =>
        tasks.map((task) => ({ model, task, variant: "seed=1", settings: { seed: 1 } })),
      ),
      panel: ({ task }) => task,
      data: (row) => [row],
    });
  const drawn = figures(["x"]).map(({ model, settings, chart }) => [model, settings, chart()]);
  expect(drawn).toEqual([["", "seed=1", ["a · x", "b · x"]]]);
  expect(figures([..."wxyz"]).map(({ model }) => model)).toEqual(["a", "b"]);
  expect(figures([])).toEqual([]);
});

test("a difference that rounds to zero has no sign", () => {
  expect([-0.0001, 0, 0.0001, 0.05].map((value) => formatValue(POINTS, value))).toEqual(["0.0", "0.0", "0.0", "+5.0"]);
});

test("a wrapped label fits its width, and says so where it leaves something out", () => {
  fc.assert(
    fc.property(fc.string({ maxLength: 120, size: "max" }), fc.integer({ min: 40, max: 300 }), (text, width) => {
      const lines = wrap(text, width).split("\n");
      for (const line of lines) expect(textWidth(line.trimEnd())).toBeLessThanOrEqual(width);
      if (!lines.includes("…")) expect(lines.join("").replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
    }),
  );
});

test("49 series all look different", () => {
  const styles = Array.from({ length: 49 }, (_, at) => seriesStyle(at));
  expect(new Set(styles.map(({ colour, shape }) => colour + shape)).size).toBe(49);
});

test.each(Object.keys(COLOURS))("text in the %s theme has WCAG's contrast of 4.5", (theme) => {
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
