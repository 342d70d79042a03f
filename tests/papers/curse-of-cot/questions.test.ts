/** The diagnostics on a question task, whose reply is plain text. */
import { expect, it } from "vitest";
import { easySums as task } from "../../../src/tasks/question/easy-sums.ts";
import { runScripted } from "../../support/scripted.ts";
import { sharedData } from "../../support/shared.ts";

const items = await task.load(sharedData);
const textOf = (request) => request.messages.at(-1).content;
const itemOf = (request) => items.find(({ problem }) => textOf(request).includes(`Question: ${problem.question}`));

it("every easy sum has the answer that its words give", () => {
  for (const { problem, expected } of items) {
    const parts = [...problem.question.matchAll(/(\w+) (\d+)/g)];
    const total = parts.reduce((sum, [, verb, n]) => sum + (/loses|sells|gives/.test(verb) ? -n : +n), 0);
    expect([expected, total > 0]).toEqual([String(total), true]);
  }
});

it("a dummy rationale is asked for, put in the prompt, or forced", async () => {
  const { expected } = items[0];
  const script = ({ plan }) => (plan[0].kind === "forced" ? ` ${expected}` : `3, 2, 1\nAnswer: ${expected}`);
  const methods = ["countdown:3", "countdown:4", "countdown:3:in-prompt", "countdown:3:forced"];
  const { attempts } = await runScripted({ task, methods, script, items: [0] });
  expect(attempts.map(({ outcome, details }) => [outcome, details.dummy_produced])).toEqual(
    [true, false, true, true].map((produced) => ["correct", produced]),
  );
  expect(attempts[3].reply).toBe(`[3, 2, 1]\n\nAnswer: ${expected}`);
});

it("frontloading shows the item's rationale, the same without its answer, or another item's", async () => {
  function script(request) {
    if (request.messages.length > 1) return textOf(request).split("\n\n").at(-1);
    const { id, expected } = itemOf(request);
    return textOf(request).includes("step by step") ? `Item${id} comes to ${expected}.\nAnswer: ${expected}` : "0";
  }
  const shown = async (method) => {
    const { requests, attempts } = await runScripted({ task, method, script, items: [0] });
    return [textOf(requests.at(-1)).split("\n\nQuestion:")[0], attempts[0].details.leaked];
  };
  expect(await shown("frontload")).toEqual([`Item0 comes to ${items[0].expected}.`, true]);
  expect(await shown("frontload-redacted")).toEqual(["Item0 comes to […].", false]);
  expect(await shown("frontload-control")).toEqual([expect.stringMatching(/^Item[1-9]\d* comes to \[…\]\.$/), false]);
});
