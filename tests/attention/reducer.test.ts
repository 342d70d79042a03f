import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ATTENTION_MEASURES, measureShare } from "../../src/analysis/attention.ts";
import { labelIndex, meanShares, sharesOf, TOKEN_LABELS } from "../../src/core/attention.ts";
import { createReducer } from "../../src/engines/attention/reducer.ts";
import { seeded } from "../../src/random.ts";

const range = (length) => Array.from({ length }, (_, index) => index);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const mean = (values) => sum(values) / values.length;
const measure = (name) => ATTENTION_MEASURES.find((one) => one.name === name);

function tokensOf(prompt, reply, queries = "reply") {
  const names = ["first_token", ...prompt, ...reply];
  return { promptTokens: prompt.length + 1, labels: Uint8Array.from(names, labelIndex), pieces: names, queries };
}

/** Layers × heads × queries × keys. `score(layer, query, key)` is a weight before normalising. */
function matrices(layers, heads, length, score) {
  return range(layers).map((layer) =>
    range(heads).map(() =>
      range(length).map((query) => {
        const row = range(length).map((key) => (key <= query ? score(layer, query, key) : 0));
        return row.map((weight) => weight / sum(row));
      }),
    ),
  );
}

function reduce(tokens, weights, piece = tokens.labels.length, padding = 0) {
  const reducer = createReducer(tokens);
  const { length } = tokens.labels;
  for (let firstQuery = 0; firstQuery < length; firstQuery += piece) {
    const queries = Math.min(piece, length - firstQuery);
    weights.forEach((heads, layer) => {
      const rows = heads.flatMap((head) => head.slice(firstQuery, firstQuery + queries));
      const padded = Float32Array.from(rows.flatMap((row) => [...row, ...Array(padding).fill(0)]));
      reducer.add({ layer, firstQuery, queries, keys: length + padding, heads: heads.length, weights: padded });
    });
  }
  return reducer.finish();
}

function expectClose(actual, expected) {
  expect(actual.length).toBe(expected.length);
  expect(Math.max(...expected.map((value, at) => Math.abs(value - actual[at])))).toBeLessThan(1e-6);
}

describe("the reducer", () => {
  it("gives the means of the whole matrices, however they are cut and padded", () => {
    const runs = (...labels) =>
      fc
        .array(fc.tuple(fc.constantFrom(...labels), fc.integer({ min: 1, max: 7 })), { maxLength: 3 })
        .map((list) => list.flatMap(([label, length]) => Array(length).fill(label)));
    const input = fc.record({
      prompt: runs("template", "examples", "problem"),
      reply: runs("steps", "states", "commentary", "answer"),
      queries: fc.constantFrom("reply", "answer"),
      piece: fc.integer({ min: 1, max: 20 }),
      padding: fc.nat(5),
      seed: fc.nat(),
    });
    fc.assert(
      fc.property(input, ({ prompt, reply, queries, piece, padding, seed }) => {
        const tokens = tokensOf(prompt, [...reply, "answer"], queries);
        const { labels, promptTokens } = tokens;
        const random = seeded(seed);
        const weights = matrices(2, 3, labels.length, () => 0.01 + random.float());
        const summary = reduce(tokens, weights, piece, padding);

        const heads = weights.flat();
        const replyAt = range(labels.length).slice(promptTokens);
        const counted = replyAt.filter((at) => queries === "reply" || labels[at] === labelIndex("answer"));
        const on = (row, label) => sum(row.filter((_, key) => labels[key] === label));
        const eachLabel = (value) => TOKEN_LABELS.map((_, label) => value(label));
        expectClose(
          summary.byHead,
          heads.flatMap((head) => eachLabel((label) => mean(counted.map((at) => on(head[at], label))))),
        );
        const actions = counted.filter((at) => labels[at] === labelIndex("steps"));
        if (actions.length === 0) expect(summary.actions).toBeUndefined();
        else {
          expectClose(
            summary.actions.shares,
            eachLabel((label) => mean(heads.flatMap((head) => actions.map((at) => on(head[at], label))))),
          );
          expectClose([sum(summary.byDistance), sum(summary.actions.byDistance)], [1, 1]);
        }
        expectClose(
          summary.received,
          range(labels.length).map((key) => mean(heads.flatMap((head) => counted.map((at) => head[at][key])))),
        );
        expectClose([sum(summary.uniform), sum([...summary.received])], [1, 1]);
      }),
    );
  });

  it("takes uniform attention over what each layer's window lets a token see", () => {
    const tokens = tokensOf(["problem", "problem"], ["steps"]);
    const weights = matrices(2, 1, 4, (layer, query, key) => (layer === 0 && key < query - 1 ? 0 : key + 1));
    const uniform = meanShares(reduce(tokens, weights).uniform);
    expect(uniform).toMatchObject({ first_token: 1 / 8, problem: 1 / 2, steps: 3 / 8 });
  });

  it.each([
    ["fall short of 1", 0.2, /sum to 0\.600, not 1/],
    ["are not numbers", Number.NaN, /sum to NaN/],
  ])("refuses weights that %s", (_, weight, message) => {
    const weights = [[range(3).map(() => [weight, weight, weight])]];
    expect(() => reduce(tokensOf(["problem"], ["steps"]), weights)).toThrow(message);
  });

  it("refuses a model that gave no weights, or none for a layer", () => {
    const tokens = tokensOf(["problem"], ["steps"]);
    expect(() => createReducer(tokens).finish()).toThrow(/not all of its layers/);
    const weights = matrices(3, 1, 3, () => 1);
    delete weights[1];
    expect(() => reduce(tokens, weights)).toThrow(/not all of its layers/);
  });

  it("refuses to average over no tokens", () => {
    expect(() => createReducer(tokensOf(["problem"], []))).toThrow(/reply has no tokens/);
    expect(() => createReducer(tokensOf(["problem"], ["commentary"], "answer"))).toThrow(/answer has no tokens/);
  });
});

describe("the measures", () => {
  const measured = (reply, score, name) => {
    const tokens = tokensOf(["problem", "problem"], reply);
    const weights = matrices(1, 1, tokens.labels.length, (_, __, key) => score(tokens.pieces[key]));
    const summary = reduce(tokens, weights);
    return measureShare({ shares: meanShares(summary.byHead), uniform: meanShares(summary.uniform) }, measure(name));
  };

  it("show no lift where state lines lower the share by their length alone", () => {
    const plain = measured(["steps", "steps"], () => 1, "steps_vs_problem_states");
    const restated = measured(["steps", "states", "states", "steps"], () => 1, "steps_vs_problem_states");
    // The two tokens see 1 of 4 and 2 of 5 tokens as steps, and 2 of 4 and 2 of 5 as the problem.
    expect(plain.share).toBeCloseTo((1 / 4 + 2 / 5) / (3 / 4 + 4 / 5), 6);
    expect(restated.share).toBeLessThan(plain.share - 0.1);
    expectClose([plain.lift, restated.lift], [1, 1]);
  });

  it("show a lift where the model prefers the steps", () => {
    const result = measured(["steps"], (label) => (label === "steps" ? 4 : 1), "steps_vs_problem");
    expectClose([result.share, result.uniform, result.lift], [2 / 3, 1 / 3, 2]);
  });

  it("leave out a reply without steps", () => {
    expect(measured(["commentary"], () => 1, "steps_vs_problem")).toBeNull();
  });
});

describe("the distance baseline", () => {
  const times = (count, ...labels) => range(count).flatMap(() => labels.flat());
  const tokens = tokensOf(
    [...times(60, "examples"), ...times(25, "problem")],
    times(9, times(5, "steps"), times(13, "states")),
  );
  const actionsUnder = (score) => {
    const weights = matrices(1, 1, tokens.labels.length, (_, query, key) => score(query - key, tokens.pieces[key]));
    return measureShare(sharesOf(reduce(tokens, weights, 50)).actions, measure("steps_vs_problem_states"));
  };

  it.each([
    ["1 ÷ distance", (distance) => 1 / (distance + 1)],
    ["an exponential", (distance) => Math.exp(-distance / 15)],
    [
      "a steep power with a floor and a first token",
      (d, label) => (label === "first_token" ? 2 : 0.002 + (d + 1) ** -2),
    ],
  ])("predicts attention that falls as %s, where uniform attention does not", (_, decay) => {
    const { lift, distance_lift } = actionsUnder(decay);
    expect(lift).toBeGreaterThan(1.3);
    expect(distance_lift).toBeCloseTo(1, 2);
  });

  it("does not predict a liking or a dislike for the steps", () => {
    const liking = (factor) => actionsUnder((distance, label) => (label === "steps" ? factor : 1) / (distance + 1));
    expect(liking(3).distance_lift).toBeGreaterThan(1.15);
    expect(liking(1 / 3).distance_lift).toBeLessThan(0.85);
  });
});

it("keeps each head's heaviest keys for the tokens that are asked for", () => {
  const topKeys = { firstQuery: 5, queries: 4, top: 7 };
  const tokens = { ...tokensOf(["problem", "problem"], Array(8).fill("steps")), topKeys };
  const random = seeded(1);
  const weights = matrices(2, 3, 11, () => random.float());
  const found = reduce(tokens, weights, 4, 2).topKeys;
  const rows = range(4).flatMap((query) => weights.flat().map((head) => head[5 + query]));
  const heaviest = rows.flatMap((row) => [...row.entries()].sort((a, b) => b[1] - a[1]).slice(0, 7));
  expect([...found.keys]).toEqual(heaviest.map(([key, weight]) => (weight > 0 ? key : 0)));
  expectClose(
    found.weights,
    heaviest.map(([, weight]) => weight),
  );
});
