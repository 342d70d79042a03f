import { expect, it } from "vitest";
import { presetNames, readExperiment } from "../../../src/library/experiment-file.ts";
import { runScripted } from "../../support/scripted.ts";
import { describeShared } from "../../support/shared.ts";

const examplesIn = ({ messages }) => messages.filter(({ role }) => role === "assistant").map(({ content }) => content);

it("every preset turns thinking off, but the one about models that think", () => {
  const thinking = presetNames().filter((name) => readExperiment(name).experiment.thinking !== false);
  expect(thinking).toEqual(["curse-long-cot"]);
});

describeShared("the number of worked examples", () => {
  const shown = async (task, method, set) =>
    examplesIn((await runScripted({ task, method, set, items: [0], script: () => "" })).requests[0]);

  it.each([
    ["blocksworld", 3, 6],
    ["logistics", 2, 3],
    ["acre", 2, 3],
    ["list-programs", 2, 7],
  ])("on %s is %i by default, and in aot-main the paper's %i, which begin with those", async (task, usual, papers) => {
    const { set } = readExperiment("aot-main").experiment.grids.find(({ tasks }) => tasks.includes(task));
    const [fewer, more] = [await shown(task, "direct"), await shown(task, "direct", set)];
    expect([fewer.length, new Set(more).size]).toEqual([usual, papers]);
    expect(more.slice(0, usual)).toEqual(fewer);
  });

  it("reaches LLM-Modulo, and is refused past what a task has", async () => {
    expect(await shown("acre", "llm-modulo", { examples: 4, rounds: 1 })).toHaveLength(4);
    await expect(shown("writing", "cot", { examples: 4 })).rejects.toThrow("from 1 to 3");
  });
});
