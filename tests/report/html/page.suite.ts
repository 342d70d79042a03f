import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, expect, test } from "vitest";
import { figureFiles, reportFigures } from "../../../src/report/figures/index.ts";
import { headMap } from "../../../src/report/results/attention.ts";
import { attentionOf, attentionSummary } from "../../../src/store/attention.ts";
import { withStore } from "../../../src/store/store.ts";
import { scratch } from "../../support/cli.ts";
import { describeShared, describeWith, sharedData } from "../../support/shared.ts";
import { CHROMIUM, chosen, crampedText, inWindow, openFile } from "./chromium.ts";
import { fillEverySection } from "./every-section.ts";
import { addressed, showing, storedAttempts, writePage } from "./write-page.ts";

const MODEL = "qwen2.5-7b:q8_0";

/** In pixels, within a browser's default margins. */
const A4_TEXT_WIDTH = 718;
const OTHER_MODEL = "qwen2.5-7b:q4_k_m";

const tablesThatScrollSideways = (page) =>
  page
    .locator(".scroll:visible")
    .evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth + 1).map(({ ariaLabel }) => ariaLabel));

describeShared("a report with every section", () =>
  describeWith(CHROMIUM, "Chromium", "in the browser", () => {
    let db, written, page, problems;
    const cell = (task, method) =>
      written.report.cells.find(
        (row) => row.model === MODEL && row.task === task && row.method === method && !row.variant.includes("shots"),
      );
    const visit = (query) => page.evaluate((hash) => location.assign(hash), `#items?${query}`);

    beforeAll(async () => {
      db = join(scratch(), "results.db");
      const name = "qwen2.5-7b";
      const models = [
        { name, label: MODEL },
        { name, label: `${name}:q4_k_m`, quant: "q4_k_m" },
      ];
      await fillEverySection({ db, data: sharedData, models, limit: 12 });
      written = await writePage(db);
      ({ page, problems } = await openFile(written.path));
    });
    afterEach(() => expect(problems).toEqual([]));

    test("opens on numbers, then the findings, and every entry of the contents leads somewhere", async () => {
      const [first] = written.report.sections;
      expect((await page.locator("main h2").allTextContents()).slice(0, 2)).toEqual([first.title, "Findings"]);
      expect((await page.locator(".figure").first().boundingBox()).y).toBeLessThan(450);
      const opening = await page.locator("#findings").textContent();
      expect(written.report.findings.length).toBeGreaterThan(2);
      for (const finding of written.report.findings) expect(opening).toContain(finding.slice(-40));
      const tested = written.report.claims.filter(({ verdict }) => verdict !== "not run");
      for (const { claim, reason } of tested) for (const text of [claim, reason]) expect(opening).toContain(text);
      const headlines = await page.locator("#findings [data-model] strong").allTextContents();
      expect(headlines.sort()).toEqual(tested.map(({ finding }) => finding).sort());
      const decided = tested.filter(({ verdict }) => verdict !== "inconclusive");
      expect(decided.length).toBeGreaterThan(0);
      for (const { finding } of decided) expect(await page.locator(".tally").textContent()).toContain(finding);
      const targets = await page.locator("nav a").evaluateAll((links) => links.map(({ hash }) => hash.slice(1)));
      expect(targets).toEqual(await page.locator("section").evaluateAll((all) => all.map(({ id }) => id)));
      expect(await page.locator("#runs").textContent()).toContain(process.version);
    });

    test("has every figure, and each is also a well-formed file with nothing left to the page", async () => {
      const kinds = new Set(written.figures.map(({ name }) => name.split(".")[0]));
      for (const kind of [
        ...[
          "accuracy",
          "difference",
          "averages",
          "gap",
          "models",
          "shots",
          "distance",
          "distance-logprob",
          "frontload",
          "stages",
        ],
        ...["decomposition", "cost", "tokens", "state-errors", "action-errors", "published", "attention-spans"],
        ...["attention-steps", "attention-steps-states", "attention-distance"],
        ...["attention-heads-steps", "attention-heads-demonstrations"],
      ]) {
        expect(kinds).toContain(kind);
      }
      const ids = await page.locator(".figure").evaluateAll((all) => all.map(({ id }) => id));
      const all = await withStore(db, { readonly: true }, (store) => reportFigures(written.report, store));
      expect(ids.sort()).toEqual(all.map(({ file }) => `figure-${file}`).sort());

      for (const { name, svg } of written.figures) {
        expect(svg, name).not.toMatch(/var\(|currentColor|NaN|undefined|<style|<script/);
      }
      // The page's policy forbids parsing, and a blank page has none.
      const blank = await page.context().browser().newPage();
      const malformed = await blank.evaluate(
        (figures) =>
          figures.filter(({ svg }) =>
            new DOMParser().parseFromString(svg, "image/svg+xml").querySelector("parsererror"),
          ),
        written.figures,
      );
      await blank.close();
      expect(malformed).toEqual([]);
    });

    test.each([1280, 380])(
      "at %i pixels no label is tiny, clipped or overlapping, and the page does not scroll sideways",
      (width) =>
        inWindow(width, "screen", async () => {
          expect(await page.locator(".figure svg:visible").count()).toBe(written.figures.length);
          expect(await crampedText(page)).toEqual([]);
          const heights = await page
            .locator(".figure .role-axis-title text:not([transform*=rotate], :has(tspan))")
            .evaluateAll((all) => all.map((text) => text.getBoundingClientRect().height));
          expect(Math.min(...heights)).toBeGreaterThan(10);
          expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
          if (width < 500) expect(await tablesThatScrollSideways(page)).toEqual([]);
        }),
    );

    test("figures show the report's numbers, each beside its own name", async () => {
      const tips = (file) =>
        [...written.figures.find(({ name }) => name === file).svg.matchAll(/<title>([^<]*)/g)].map(([, tip]) => tip);
      const own = (rows) => rows.filter(({ model }) => model === MODEL);
      const percent = (value) => (100 * value).toFixed(1);
      const { accuracy, ci_low, ci_high } = cell("blocksworld", "aot-plus");
      expect(tips("accuracy")).toContain(
        `aot-plus, ${MODEL}: ${percent(accuracy)} [${percent(ci_low)}, ${percent(ci_high)}], n = 12`,
      );
      const worst = own(written.report.comparisons).find(({ method, delta }) => method === "react" && delta < 0);
      expect(tips("difference.qwen2.5-7b-q8_0").join()).toMatch(new RegExp(`react[^:]*: −${percent(-worst.delta)} `));
      const { shots, delta } = own(written.report.shots)[0].points.find((point) => point.delta.value < 0);
      expect(tips("shots").join()).toContain(`cot − direct at ${shots}: −${percent(-delta.value)}`);
      const { distance, answer_logprob } = own(written.report.distance).find(
        ({ method }) => method === "sonnets:4:forced",
      );
      expect(tips("distance-logprob").join()).toContain(
        `sonnets:4:forced at ${distance.toFixed(0)}: −${(-answer_logprob.value).toFixed(2)}`,
      );
    });

    test("a head's share is the mean over the items, and the heads average to the table's share", async () => {
      const row = written.report.attention.find(({ method }) => method === "aot-m");
      const [{ values }] = await withStore(db, { readonly: true }, (store) =>
        headMap(row, "steps", written.report, store),
      );
      expect(new Set(values).size).toBeGreaterThan(1);
      const mean = values.reduce((a, b) => a + b) / values.length;
      expect(mean).toBeCloseTo(row.spans.find(({ label }) => label === "steps").share.value, 6);
    });

    test("one choice of model holds for figures, tables, verdicts and items, and the address keeps it", async () => {
      await page.locator('nav a[href="#cost"]').click();
      const shown = (selector) =>
        page.locator(selector).evaluateAll((all) =>
          all
            .filter((one) => one.checkVisibility())
            .map((one) => one.textContent)
            .join(),
        );
      async function expectOnly(model, other) {
        for (const selector of [
          "#cost .figure",
          "#accuracy .table h3",
          "#tokens .table h3",
          "#findings h4",
          "#items-model :checked",
        ]) {
          const text = selector.includes("checked")
            ? await page.locator(selector).textContent()
            : await shown(selector);
          expect(text, selector).toContain(model);
          expect(text, selector).not.toContain(other);
        }
      }
      for (const models of [
        [MODEL, OTHER_MODEL],
        [OTHER_MODEL, MODEL],
      ]) {
        await page.locator("#cost .model-menu select").selectOption(models[0]);
        await expectOnly(...models);
      }
      expect(await shown("#attention .model-menu p")).toContain(`There are results for ${MODEL}`);

      await page.evaluate(() => document.getElementById("cost").scrollIntoView());
      await page.locator("#links button").click();
      const link = await page.evaluate(() => navigator.clipboard.readText());
      expect(link).toMatch(/^[^/]*\?model=.*#cost\b/);
      await page.reload();
      await page.locator("#items-view").waitFor();
      await expectOnly(OTHER_MODEL, MODEL);

      await inWindow(A4_TEXT_WIDTH, "print", async () => {
        for (const selector of ["#cost .figure", "#accuracy .table h3", "#findings h4"])
          for (const model of [MODEL, OTHER_MODEL]) expect(await shown(selector)).toContain(model);
        expect(await tablesThatScrollSideways(page)).toEqual([]);
        const points = await page
          .locator(".figure svg")
          .evaluateAll((all) => all.map((svg) => (9 * svg.getBoundingClientRect().width) / svg.viewBox.baseVal.width));
        expect(Math.min(...points)).toBeGreaterThan(7);
      });
    });

    test("the address names the item on screen, also where the next model lacks the one before", async () => {
      const { condition } = cell("cogs", "cot");
      const other = written.report.cells.find(
        (row) =>
          row.model === OTHER_MODEL && row.task === "cogs" && row.method === "cot" && !row.variant.includes("shots"),
      ).condition;
      const [own, others] = await Promise.all([condition, other].map((id) => storedAttempts(db, id)));
      const item = [...own.keys()].find((id) => own.get(id).outcome === "wrong" && others.get(id).outcome !== "wrong");
      await visit(`cell=${condition}&baseline=none&show=wrong&item=${item}`);
      await showing(page, item);
      await page.locator("#items-model").selectOption({ label: OTHER_MODEL });
      await page.locator("#items button", { hasText: "Copy link to this item" }).click();
      const link = await page.evaluate(() => navigator.clipboard.readText());
      expect(link).toBe(page.url().replace(/.*\//, ""));
      const query = new URLSearchParams(link.split("#items?")[1]);
      expect(query.get("cell")).toBe(String(other));
      expect(query.get("show") ?? "all").toBe(await page.locator("#items-filters :checked").inputValue());
      await showing(page, query.get("item"));
    });

    test("a link shows its own item or says why it cannot, and never shows another", async () => {
      const { condition } = cell("cogs", "cot");
      const attempts = [...(await storedAttempts(db, condition)).values()];
      const { item } = attempts.find(({ outcome }) => outcome === "correct");
      for (const [query, notice] of [
        [`cell=${condition}&item=999999`, "no attempt by qwen2.5-7b:q8_0 with cot at item 999999"],
        [`cell=${condition}&item=x`, "no attempt"],
        [`cell=999999&item=${item}`, "not in this report"],
        [`cell=${condition}&baseline=999999`, "not in this report"],
      ]) {
        await visit(`cell=${condition}&baseline=none&show=wrong&item=${item}`);
        await showing(page, item);
        await visit(query);
        await page.locator("#items-view .notice", { hasText: notice }).waitFor();
        expect(await page.locator(".attempt").count()).toBe(0);
      }
    });

    test("follows the system's theme, figures included, until the reader picks the other", async () => {
      const backgrounds = () =>
        page.evaluate(() => [
          getComputedStyle(document.body).backgroundColor,
          getComputedStyle(document.querySelector(".figure svg > rect")).fill,
        ]);
      expect(await backgrounds()).toEqual(Array(2).fill("rgb(255, 255, 255)"));
      await page.emulateMedia({ colorScheme: "dark" });
      expect(await backgrounds()).toEqual(Array(2).fill("rgb(20, 24, 29)"));
      await page.locator("#theme", { hasText: "Light theme" }).click();
      expect(await backgrounds()).toEqual(Array(2).fill("rgb(255, 255, 255)"));
    });

    test("saves a figure that equals the command's file", async () => {
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.locator("#figure-accuracy button").click(),
      ]);
      expect(download.suggestedFilename()).toBe("accuracy.svg");
      const plain = (svg) =>
        svg
          .replace(/><\/\w+>|\/>/g, ">")
          .replace(/<\/\w+>/g, "")
          .replaceAll("&#39;", "'")
          .trim();
      const sections = written.report.sections.filter(({ name }) => name === "accuracy");
      const { value: file } = await withStore(db, { readonly: true }, (store) =>
        figureFiles({ ...written.report, sections }, store, { formats: ["svg"], theme: "light" }).next(),
      );
      expect(plain(readFileSync(await download.path(), "utf8"))).toBe(plain(file.content));
    });

    test("leads from a cell to the items that direct got right and CoT wrong, and back", async () => {
      await page.locator("#accuracy-model").selectOption("All models");
      const [direct, cot] = await Promise.all(
        ["direct", "cot"].map((name) => storedAttempts(db, cell("cogs", name).condition)),
      );
      const lost = [...cot.keys()].filter(
        (item) => direct.get(item).outcome === "correct" && cot.get(item).outcome !== "correct",
      );
      expect(lost.length).toBeGreaterThan(1);
      const before = new URL(page.url()).hash;

      await page
        .locator(`#accuracy a[href="#items?cell=${cell("cogs", "cot").condition}"]`)
        .first()
        .click();
      await page
        .locator("#items-filters")
        .getByLabel(new RegExp(`^direct.* right, cot.* wrong ${lost.length}$`))
        .check();
      for (const item of lost) {
        await showing(page, item);
        expect(await page.locator("pre.reply").allTextContents()).toEqual([
          direct.get(item).reply,
          cot.get(item).reply,
        ]);
        await page.locator("#items-next").click({ force: true });
      }
      const [left, right] = await Promise.all((await page.locator(".attempt").all()).map((side) => side.boundingBox()));
      expect(left.y).toBe(right.y);
      expect(left.x + left.width).toBeLessThan(right.x);
      await page.goBack();
      expect(new URL(page.url()).hash).toBe(before);
    });

    test("every difference in accuracy leads to a pair of methods", async () => {
      const columns = [
        "Difference, points",
        "Against direct",
        "Points a demonstration",
        "Ours, points",
        "Share, points",
      ];
      for (const header of columns) {
        const cells = page.locator(`td[data-header="${header}"]`, { hasText: "]" });
        const linked = cells.locator('a[href*="baseline="]');
        expect([header, await linked.count()]).toEqual([header, Math.max(1, await cells.count())]);
      }
    });

    test("pairs any two methods that had the same questions, and no others", async () => {
      await visit(`cell=${cell("cogs", "react").condition}`);
      await expect.poll(() => chosen("items-method")).toMatch(/^react/);
      const offered = await page.locator("#items-baseline option").allTextContents();
      const otherShots = written.report.cells.filter(({ variant }) => variant.includes("shots"));
      expect(otherShots.length).toBeGreaterThan(0);
      expect(offered.join()).not.toContain("shots");
      await page.locator("#items-baseline").selectOption("cot");
      expect(addressed(page).baseline).toBe(String(cell("cogs", "cot").condition));
      await page.locator("#items-filters label", { hasText: /^cot.* right, react.* wrong/ }).waitFor();
      await page.locator("#items").getByLabel("All methods").check();
      await expect.poll(() => page.locator(".attempt").count()).toBe(3);
      await page.locator("#items").getByLabel("All methods").uncheck();
    });

    test("draws ARC grids in colour and rings the wrong cell", async () => {
      const { condition } = cell("mini-arc", "direct");
      const { item, answer } = [...(await storedAttempts(db, condition)).values()].find(
        ({ outcome }) => outcome === "wrong",
      );
      await visit(`cell=${condition}&item=${item}`);
      await showing(page, item);
      const digits = JSON.parse(answer).flat();
      expect(await page.locator(".attempt .grid text").allTextContents()).toEqual(digits.map(String));
      const fills = await page
        .locator(".attempt .grid rect")
        .evaluateAll((all) => all.map((cell) => getComputedStyle(cell).fill));
      expect(new Set(fills).size).toBe(new Set(digits).size);
      expect(await page.locator(".attempt .grid circle").count()).toBe(1);
      expect(await page.locator(".question .grid-pair").count()).toBeGreaterThan(2);
    });

    test("marks the step at which a plan fails, with what it lacks", async () => {
      const { condition } = cell("blocksworld", "cot");
      const failed = [...(await storedAttempts(db, condition)).values()].find(({ details }) =>
        details.includes("failing_step"),
      );
      const { failing_step, unmet } = JSON.parse(failed.details);
      await visit(`cell=${condition}&item=${failed.item}`);
      await showing(page, failed.item);
      const marked = await page.locator(`.plan li:nth-child(${failing_step}).failing`).textContent();
      for (const part of [failed.answer.split("\n")[failing_step - 1], ...unmet]) expect(marked).toContain(part);
    });

    test.each(["own", "reference"])(
      "gives totals by span and shades text by its attention, over %s traces",
      async (trace) => {
        const { condition } = written.report.attention.findLast((row) => row.trace === trace);
        await page
          .locator(`#attention a[href="#items?cell=${condition}&show=attention"]`)
          .first()
          .dispatchEvent("click");
        await expect.poll(() => page.locator("#items-filters :checked").inputValue()).toBe("attention");
        await page.locator("#items-baseline").selectOption("nothing");
        await expect.poll(() => page.locator(".attempt").count()).toBe(1);
        expect(addressed(page).cell).toBe(String(condition));
        const item = Number(addressed(page).item);
        await showing(page, item);
        await page.locator(".shaded").first().waitFor();
        const { pieces, received } = await withStore(db, { readonly: true }, (store) =>
          attentionSummary(store.db, { conditionId: condition, item, trace }),
        );
        const [{ shares }] = await withStore(db, { readonly: true }, (store) =>
          attentionOf(store.db, condition).filter((row) => row.item === item && row.trace === trace),
        );
        const problem = await page.locator(".totals tr", { hasText: "problem" }).locator("td").first().textContent();
        expect(Number(problem)).toBeCloseTo(100 * shares.problem, 1);
        const spans = await page
          .locator(".shaded span")
          .evaluateAll((all) => all.map((span) => [span.textContent, span.className]));
        expect(spans.map(([text]) => text)).toEqual(pieces);
        const byShare = spans
          .map(([, shade], at) => [received[at], shade])
          .sort(([a], [b]) => a - b)
          .map(([, shade]) => shade);
        expect(byShare).toEqual(byShare.toSorted());
        expect(new Set(byShare).size).toBeGreaterThan(3);
      },
    );

    test("can be read with the keyboard alone", async () => {
      const { condition } = cell("cogs", "cot");
      const items = [...(await storedAttempts(db, condition)).keys()];
      const tabTo = async (selector) => {
        for (let presses = 0; presses < 20; presses++) {
          await page.keyboard.press("Tab");
          if (await page.evaluate((wanted) => document.activeElement.matches(wanted), selector)) return;
        }
        throw new Error(`Tab does not reach ${selector}`);
      };
      await page.locator(`#accuracy a[href="#items?cell=${condition}"]`).first().press("Enter");
      await showing(page, items[0]);
      await tabTo("[type=radio]");
      await page.keyboard.press("ArrowRight");
      expect(await page.evaluate(() => [document.activeElement.value, location.hash])).toEqual([
        "lost",
        expect.stringContaining("show=lost"),
      ]);
      await page.keyboard.press("ArrowLeft");
      await tabTo("#items-next");
      await page.keyboard.press("Enter");
      await page.keyboard.press("Enter");
      await showing(page, items[2]);
      await tabTo(".attempt summary");
      await page.keyboard.press("Enter");
      await page.locator(".attempt details[open] pre", { hasText: "JSON" }).waitFor();
    });

    test("opens at the item that its address names", async () => {
      const { condition } = cell("miniscan", "infer");
      const [, , item] = (await storedAttempts(db, condition)).keys();
      await page.goto("about:blank");
      await openFile(written.path, `#items?cell=${condition}&item=${item}`);
      await showing(page, item);
      expect(Math.abs((await page.locator("#items").boundingBox()).y)).toBeLessThan(2);
      await page.locator("#items").getByText("2 calls").click();
      await page.locator("#items").getByText("Call 2, to the judge").waitFor();
    });
  }),
);
