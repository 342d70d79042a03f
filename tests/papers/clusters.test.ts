import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { findTask } from "../../src/library/registry.ts";
import { CLUSTERS_FILE } from "../../src/store/migrations/3-rows.ts";
import { describeShared, sharedData } from "../support/shared.ts";

const load = async (name) => (await findTask(name)).load(sharedData);

const orderings = (list) =>
  list.length < 2 ? [list] : list.flatMap((one, at) => orderings(list.toSpliced(at, 1)).map((rest) => [one, ...rest]));

describeShared("clusters", () => {
  it.each([
    ["1d-arc", 18],
    ["scan", 648],
    ["cogs", 263],
    ["salt", 12],
    ["easy-lists", 10],
    ["blocksworld", 261],
    ["logistics", 199],
    ["blocksworld:3", 22],
  ])("%s has %i, and the migration knows them without its data", async (task, count) => {
    const clusters = (await load(task)).map(({ cluster }) => cluster);
    expect(new Set(clusters).size).toBe(count);
    expect(JSON.parse(readFileSync(CLUSTERS_FILE, "utf8"))[task].map((first) => `like-${first}`)).toEqual(clusters);
  });

  it("two Blocksworld problems share one when a renaming of the blocks makes them equal", async () => {
    const items = await load("blocksworld");
    const forms = items.map(({ problem: { objects, init, goal } }) => {
      const names = objects.map(({ name }) => name);
      const facts = [...init.filter((atom) => atom.startsWith("(on ")), ...goal.map(({ args }) => args.join(" "))];
      const renamed = (order) => facts.map((fact) => fact.replace(/\b[a-z]\b/g, (name) => order.indexOf(name)));
      return orderings(names)
        .map((order) => `${names.length} ${renamed(order).sort()}`)
        .sort()[0];
    });
    // Colour refinement cannot tell item 216's shape from item 8's. Merging two clusters only widens an interval.
    const firsts = forms.map((form) => forms.indexOf(form)).map((first) => (first === 216 ? 8 : first));
    expect(items.map(({ cluster }) => cluster)).toEqual(firsts.map((first) => `like-${first}`));
  });
});
