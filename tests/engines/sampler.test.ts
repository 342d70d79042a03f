import fc from "fast-check";
import { expect, test } from "vitest";
import { logProbability, pickToken } from "../../src/engines/sampler.ts";
import { CallError } from "../../src/errors.ts";
import { seeded } from "../../src/random.ts";

const GREEDY = { temperature: 0, random: seeded(0) };
const anyLogits = fc.array(
  fc.integer({ min: -600, max: 600 }).map((n) => Math.fround(n / 13)),
  { minLength: 1, maxLength: 200, size: "max" },
);

test("greedy takes the first of the best", () => {
  fc.assert(
    fc.property(anyLogits, (logits) => {
      expect(pickToken(Float32Array.from(logits), GREEDY)).toBe(logits.indexOf(Math.max(...logits)));
    }),
  );
});

test("a log-probability is the log of the softmax", () => {
  fc.assert(
    fc.property(anyLogits, (logits) => {
      const expected = logits[0] - Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit), 0));
      expect(logProbability(Float32Array.from(logits), 0)).toBeCloseTo(expected, 6);
    }),
  );
});

test.each([0.7, 1, 2])("draws at temperature %s follow the whole softmax, with no top-k or top-p", (temperature) => {
  const random = seeded("logits");
  const logits = Float32Array.from({ length: 150 }, (_, token) => (token === 70 ? 4 : 2 * random.float()));
  const weights = [...logits].map((logit) => Math.exp(logit / temperature));
  const total = weights.reduce((a, b) => a + b);
  const draws = 20_000;
  const counts = weights.map(() => 0);
  for (let draw = 0; draw < draws; draw++) counts[pickToken(logits, { temperature, random })]++;
  const expected = weights.map((weight) => (draws * weight) / total);
  const chiSquared = counts.reduce((sum, count, token) => sum + (count - expected[token]) ** 2 / expected[token], 0);
  // The 99.9th percentile at 149 degrees of freedom.
  expect(chiSquared).toBeLessThan(208);
  expect(Math.min(...counts)).toBeGreaterThan(0);
});

test("a far tail keeps its share", () => {
  // 20,000 tokens at e^-12.5 each, which is 6.9% of the whole.
  const logits = new Float32Array(20_001).fill(-12.5).fill(0, 0, 1);
  const sampling = { temperature: 1, random: seeded("tail") };
  const inTail = Array.from({ length: 4000 }, () => pickToken(logits, sampling)).filter((token) => token > 0);
  expect(Math.abs(inTail.length / 4000 - 0.0694)).toBeLessThan(0.012);
});

test.each([0, 1])("logits that are not numbers fail the call at temperature %s", (temperature) => {
  for (const value of [Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY]) {
    expect(() => pickToken(new Float32Array(100).fill(value), { ...GREEDY, temperature })).toThrow(CallError);
  }
});
