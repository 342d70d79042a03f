import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterEach, beforeAll, expect, test } from "vitest";
import { packageFile } from "../../../src/paths.ts";
import { storeOf } from "../../analysis/made-up.ts";
import { scratch } from "../../support/cli.ts";
import { inProcess } from "../../support/in-process.ts";
import { describeShared, describeWith, sharedData } from "../../support/shared.ts";
import { CHROMIUM, chosen, crampedText, inWindow, openFile } from "./chromium.ts";
import { DUMMY, ITEMS, LARGE, MUTE, PLANNER, runFourModels, SMALL } from "./four-models.ts";
import { addressed, showing, writePage } from "./write-page.ts";

describeShared("four models", () =>
  describeWith(CHROMIUM, "Chromium", "as a new reader meets them", () => {
    let written, page, problems;
    const cell = (model, method) => written.report.cells.find((row) => row.model === model && row.method === method);
    const click = (selector) => page.locator(selector).first().dispatchEvent("click");
    const heading = () => page.locator("#items-view h3").textContent();
    const filters = async () =>
      Object.fromEntries(
        await page
          .locator("#items-filters label")
          .evaluateAll((all) =>
            all.map((one) => [one.firstElementChild.value, Number(one.querySelector("b").textContent)]),
          ),
      );
    async function paste(link) {
      await page.locator("#paste-link").fill(link);
      await page.keyboard.press("Enter");
    }

    beforeAll(async () => {
      const db = join(scratch(), "results.db");
      await runFourModels(db, sharedData);
      written = await writePage(db);
      ({ page, problems } = await openFile(written.path));
    });
    afterEach(() => expect(problems).toEqual([]));

    test("opens on a model with results, and says what is in the numbers", async () => {
      await page.locator("#items-view h3").waitFor();
      expect(await chosen("accuracy-model")).toBe(SMALL);
      expect(await page.locator("#state-errors .table:visible").count()).toBe(0);
      expect(await page.locator("main > header").textContent()).toMatch(/1 outcome marked by hand/);
      expect(await page.locator("main > header").textContent()).toMatch(
        /3 finished attempts beyond.*picked with --items/s,
      );
      expect(await crampedText(page)).toEqual([]);
    });

    test("only a clear result has a triangle, which points its way, and each difference leads to its items", async () => {
      const marks = await page.locator("#figure-summary .cell .mark-symbol path").evaluateAll((all) =>
        all.map((mark) => {
          const { y, height } = mark.getBBox();
          const isWide = (at) => mark.isPointInFill({ x: 0.3 * height, y: y + at * height });
          const points = isWide(0.1) === isWide(0.9) ? "neither" : isWide(0.1) ? "down" : "up";
          return [mark.textContent, points];
        }),
      );
      const clear = marks.filter(([, points]) => points !== "neither");
      expect(clear).toEqual(
        [SMALL, LARGE].map((model) => [expect.stringContaining(`${model}, clearly worse: −`), "down"]),
      );
      expect(marks.length).toBe(written.report.summary_rows.length);

      await page.locator("#figure-summary a", { hasText: `${LARGE}, clearly worse` }).click();
      expect(addressed(page)).toMatchObject({
        cell: String(cell(LARGE, "cot").condition),
        baseline: String(cell(LARGE, "direct").condition),
      });
      expect(await filters()).toMatchObject({ all: ITEMS, lost: ITEMS, picked: 2 });
    });

    test("a claim and a mean difference lead to the items of their two sides", async () => {
      const link = `a[href="#items?cell=${cell(LARGE, "cot").condition}&baseline=${cell(LARGE, "direct").condition}"]`;
      for (const place of ["#findings .claims", "#gap table", "#figure-gap"]) {
        expect(await page.locator(`${place} ${link}`).count(), place).toBeGreaterThan(0);
      }
    });

    test("a mean over models and an interaction lead to their first pair", async () => {
      const rows = [page.locator("#gap .table", { hasText: "mean over models" }), page.locator("#interactions")];
      for (const place of rows) expect(await place.locator('a[href*="baseline="]').count()).toBeGreaterThan(0);
    });

    test("the command that would decide the distance claim runs direct too", () => {
      const { next } = written.report.claims.find(
        ({ id, verdict }) => id === "distance-hurts" && verdict !== "not run",
      );
      expect(next.command).toContain(`--method direct,${DUMMY},countdown:50`);
      expect(next.items).toBe(ITEMS);
    });

    test("Back returns to the model that was on screen", async () => {
      expect(await chosen("accuracy-model")).toBe(LARGE);
      await page.goBack();
      expect([await chosen("accuracy-model"), await chosen("items-model")]).toEqual([SMALL, SMALL]);
    });

    test("an inconclusive finding says why and what to run, and the tally names every model", async () => {
      const open = written.report.claims.filter(({ verdict, next }) => verdict === "inconclusive" && next);
      expect(open.map(({ model }) => model)).toEqual(expect.arrayContaining([MUTE, SMALL]));
      for (const { model, why, next } of open) {
        const text = await page.locator(`#findings [data-model="${model}"]`).textContent();
        for (const part of [why, next.command, `on ${next.items} items`]) expect(text).toContain(part);
      }
      expect(await page.locator(`#findings [data-model="${MUTE}"]`).textContent()).not.toContain("floor");
      expect(await page.locator(".findings li", { hasText: MUTE }).allTextContents()).toEqual([
        expect.stringContaining("gave no answer"),
      ]);
      const tally = await page.locator(".tally li").first().textContent();
      for (const part of [
        `2 of 4 models: ${SMALL}, ${LARGE}`,
        `1 of 4 models: ${MUTE}`,
        `Not run1 of 4 models: ${PLANNER}`,
      ])
        expect(tally).toContain(part);
    });

    test.each([
      [/\bcot\b/i, "chain of thought"],
      [/aot-plus|AoT\+/, "restate the current state"],
      [/sonnets:|dummy/i, "filler text"],
      [/\bspans?\b/i, "labelled parts"],
    ])("%s is spelt out once, in the first section that has it", async (term, meaning) => {
      const sections = await page.locator("section").allTextContents();
      expect(sections.filter((text) => text.includes(meaning))).toEqual([sections.find((text) => term.test(text))]);
    });

    test("a dummy that ran on half the items stands beside direct on that half", async () => {
      const { accuracy, baseline_accuracy, n } = written.report.comparisons.find(({ method }) => method === DUMMY);
      const percent = (value) => (100 * value).toFixed(1);
      expect([n, baseline_accuracy === cell(SMALL, "direct").accuracy]).toEqual([ITEMS / 2, false]);
      for (const figure of ["accuracy", "distance"]) {
        const panel = page.locator(`[id^=figure-${figure}] .cell > g`, { hasText: DUMMY }).first();
        const tips = await panel.locator(".mark-symbol title").allTextContents();
        expect(tips).toEqual([
          expect.stringMatching(`^direct.*: ${percent(baseline_accuracy)} .*n = ${n}$`),
          expect.stringMatching(`^${DUMMY}.*: ${percent(accuracy)} .*n = ${n}$`),
        ]);
        expect(await panel.locator(".role-title").textContent()).toContain(`n\u00a0=\u00a0${n}`);
      }
      const rows = await page.locator("#distance table").first().locator("tbody tr").allTextContents();
      const { condition, baseline_condition } = written.report.comparisons.find(({ method }) => method === DUMMY);
      expect(
        await page
          .locator(
            `#distance [data-header="Against direct"] a[href="#items?cell=${condition}&baseline=${baseline_condition}"]`,
          )
          .count(),
      ).toBe(1);
      expect(rows.at(-2)).toMatch(new RegExp(`direct.*${percent(baseline_accuracy)} .*\\]${n}`));
    });

    test("the Model menu reaches a model that ran other tasks, Next keeps it, and only its sample counts", async () => {
      await page.locator("#accuracy-model").selectOption(PLANNER);
      await page.locator("#items-view h3", { hasText: "blocksworld" }).waitFor();
      await click("#items-next");
      await showing(page, addressed(page).item);
      expect([await chosen("accuracy-model"), await chosen("items-model")]).toEqual([PLANNER, PLANNER]);
      expect(await filters()).toMatchObject({ all: cell(PLANNER, "aot-plus").n, beyond: 2 });
      await page.locator("#items-filters [value=beyond]").check();
      await page.locator(".attempt", { hasText: "not in the random sample" }).first().waitFor();
    });

    test("a row of picked items leads to just those", async () => {
      await click('#summary tr:has-text("picked") a');
      expect([addressed(page).show, (await filters()).picked]).toEqual(["picked", 2]);
    });

    test("marks and loops have filters, whose counts are the table's", async () => {
      await paste(`#items?cell=${cell(SMALL, "cot").condition}`);
      expect(cell(SMALL, "cot").looped).toBeGreaterThan(0);
      expect(await filters()).toMatchObject({ looped: cell(SMALL, "cot").looped });
      await paste(`#items?cell=${cell(SMALL, "direct").condition}&show=marked`);
      expect(await filters()).toMatchObject({ marked: 1, correct: cell(SMALL, "direct").correct });
      await page.locator(".attempt", { hasText: "marked; the grader said: wrong" }).waitFor();
    });

    test("a section that lacks the model leads on to one that it has", async () => {
      await page.locator("#attention .model-menu button", { hasText: LARGE }).click();
      expect(await page.locator("#attention .figure").first().isVisible()).toBe(true);
    });

    test("printing from a narrow window keeps each figure's own layout", () =>
      inWindow(380, "screen", async () => {
        const rearranged = () => page.locator(".figure svg[style]").count();
        expect(await rearranged()).toBeGreaterThan(0);
        const whilePrinting = await page.evaluate(() => {
          dispatchEvent(new Event("beforeprint"));
          const count = document.querySelectorAll(".figure svg[style]").length;
          dispatchEvent(new Event("afterprint"));
          return count;
        });
        expect([whilePrinting, (await rearranged()) > 0]).toEqual([0, true]);
      }));

    test("a link names the item on screen after a visit elsewhere, and opens in a colleague's copy", async () => {
      await paste(`#items?cell=${cell(LARGE, "cot").condition}`);
      await click("#items-next");
      await showing(page, addressed(page).item);
      const item = await heading();
      await click('nav a[href="#cost"]');
      await page.evaluate(() => document.getElementById("items").scrollIntoView());
      await page.locator("#links button").click();
      const link = await page.evaluate(() => navigator.clipboard.readText());
      expect(link.split("#items?")[0]).toBe(`${basename(written.path)}?model=${LARGE}`);

      const copy = join(scratch(), "from a colleague.html");
      copyFileSync(written.path, copy);
      await openFile(copy, "#attention");
      await expect.poll(() => chosen("attention-model")).toBe(LARGE);
      await paste(link);
      await expect.poll(heading).toBe(item);
      expect(await chosen("items-model")).toBe(LARGE);
    });
  }),
);

describeWith(CHROMIUM, "Chromium", "a difference's link", () => {
  const open = async (cells, link) => {
    const db = join(scratch(), "results.db");
    storeOf(cells, db).close();
    const { page, problems } = await openFile((await writePage(db)).path);
    await page.locator(link).first().click();
    await page.locator("#items-view h3").waitFor();
    expect(problems).toEqual([]);
    return page;
  };

  test("on one value of a column leads to just those items, until all are asked for", async () => {
    const condition = { taskTraits: { baseline: "direct", by: "level" } };
    const each = (item) => ({ columns: { level: item % 3 === 1 ? "easy" : "hard" } });
    const cells = [
      { method: "direct", marks: "111111", condition, each },
      { method: "cot", marks: "000010", condition, each },
    ];
    const page = await open(cells, '#breakdown tr:has-text("easy") a');
    const counts = () => page.locator("#items-filters b").allTextContents();
    await page.locator("#items-next").click();
    await showing(page, 4);
    expect([addressed(page).only, await counts()]).toEqual(["1.4", ["2", "1", "0", "1", "0"]]);
    await page.locator("#items-only button").click();
    expect([addressed(page).only, await counts()]).toEqual([undefined, ["6", "5", "0", "1", "0"]]);
  });

  test("between arms with other numbers of demonstrations sets the two side by side", async () => {
    const arm = (name, shots) => ({
      method: "direct",
      marks: "10",
      settings: { shots },
      condition: { arm: name, baselineArm: "few" },
    });
    const page = await open([arm("few", 3), arm("many", 9)], "#summary table a");
    expect(await page.locator(".attempt h4").allTextContents()).toEqual([
      expect.stringMatching(/^few/),
      expect.stringMatching(/^many/),
    ]);
  });
});

describeWith(CHROMIUM, "Chromium", "a figure that is taller than a page", () => {
  test("fits one in print", async () => {
    const db = join(scratch(), "results.db");
    const condition = { taskTraits: { baseline: "direct", by: "level" } };
    const each = (item) => ({ columns: { level: `level ${item}` } });
    storeOf([{ method: "direct", marks: "10".repeat(40), condition, each }], db).close();
    const { page } = await openFile((await writePage(db)).path);
    const pages = async () =>
      (await page.locator("#breakdown .figure").boundingBox()).height / page.viewportSize().height;
    expect(await pages()).toBeGreaterThan(1.5);
    await inWindow(700, "print", async () => expect(await pages()).toBeLessThan(1));
  });
});

describeWith(CHROMIUM, "Chromium", "an imported log", () => {
  test("shows its prompts and replies, and says where they came from", async () => {
    const db = join(scratch(), "results.db");
    await inProcess("import --db", db, packageFile("tests/fixtures/logs/lm-eval/adder"));
    const { page, problems } = await openFile((await writePage(db)).path);
    await page.locator("#items-view h3").waitFor();
    expect(await page.locator("#items-view").textContent()).toMatch(/\d+ ?(\+|plus) ?\d+/);
    expect(await page.locator("main > header").textContent()).toContain("imported");
    expect(problems).toEqual([]);
  });
});
