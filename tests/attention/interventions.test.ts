import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { labelIndex } from "../../src/core/attention.ts";
import { joinText, labelled } from "../../src/core/text.ts";
import { controlFor } from "../../src/engines/attention/probes.ts";
import { interventionFor, stretchesOf } from "../../src/runner/attention/interventions.ts";

function subjectOf(parts, thought = "") {
  const head = thought && `<think>${thought}</think>`;
  const { content: reply, spans: replySpans } = joinText([head, ...parts]);
  const thinking = thought ? { start: 7, end: 7 + thought.length } : { start: 0, end: 0 };
  return { request: { messages: [], reply, replySpans }, thinking, textStart: head.length };
}

/** The reply up to the end of a scored stretch, with hidden text in «» and edits made. */
function under(name, subject, { other = null, at = -1 } = {}) {
  const stretch = stretchesOf(subject).stretches.at(at);
  const found = interventionFor(name, subject, stretch, other);
  return (
    found &&
    (found.mask ?? found.replace).reduceRight(
      (text, { start, end, text: fresh }) =>
        text.slice(0, start) + (fresh ?? `«${text.slice(start, end)}»`) + text.slice(end),
      subject.request.reply.slice(0, stretch.end),
    )
  );
}

const answer = labelled("answer", "7");

describe("the rationale", () => {
  it.each([
    '{\n  "reasoning": "«Add 3 and 4.»",\n  "answer": "',
    '```json\n{"reasoning": "«Add 3 and 4»", "answer": "',
    "«Add 3.5 and 3.5.» So the answer is ",
    "«Add them.\nThat makes 7.»\n\n**Answer:**\n```\n",
    "«3 + 4 = 7»\n",
  ])("is what is marked in %j", (marked) => {
    expect(under("rationale", subjectOf([marked.replace(/[«»]/g, ""), answer]))).toBe(`${marked}7`);
  });

  it.each(['{\n  "answer": "', '```json\n{"answer": "', "Answer: ", ""])("is absent in %j", (lead) => {
    expect(under("rationale", subjectOf([lead, answer]))).toBeNull();
  });

  it.each([
    ["rationale", "<think>«one two three»</think>«four five.»\nAnswer: 7"],
    ["rationale:0", "<think></think>\nAnswer: 7"],
    ["rationale:25", "<think>one</think>\nAnswer: 7"],
    ["rationale:99", "<think>one two three</think>four\nAnswer: 7"],
    ["rationale:other", "<think>hm</think>Because.\nAnswer: 7"],
  ])("includes the thinking, whose tags stay, under %s", (name, expected) => {
    const subject = subjectOf(["four five.\nAnswer: ", answer], "one two three");
    expect(under(name, subject, { other: ["hm", "Because."] })).toBe(expected);
  });
});

describe("the actions", () => {
  const lines = ["1. a", "State 1: P", "2. b", "3. c", "State 1.1: Q", "Step 4: d", "State 1.1.1: R"];
  const traceOf = (all) =>
    subjectOf(all.flatMap((line) => [labelled(/^State/.test(line) ? "states" : "steps", line), "\n"]));
  const scored = (subject) =>
    stretchesOf(subject).stretches.map(({ start, end }) => subject.request.reply.slice(start, end));

  it("are scored without their numbers, and only after a state where there is one", () => {
    expect(scored(traceOf(lines))).toEqual(["b", "d"]);
    expect(scored(traceOf(["1. a", "2. b"]))).toEqual(["a", "b"]);
  });

  it("are sampled evenly in a long reply", () => {
    const many = Array.from({ length: 160 }, (_, at) => `1. s${at}`);
    expect(scored(traceOf(many))).toEqual(Array.from({ length: 16 }, (_, at) => `s${10 * at}`));
  });

  it.each([
    ["last_state", "«State 1.1: Q»"],
    ["state:stale", "State 1.1: P"],
    ["state:false", "State 1.1: R"],
  ])("follow, under %s, %s", (name, line) => {
    expect(under(name, traceOf(lines))).toBe(lines.with(4, line).slice(0, 6).join("\n"));
  });

  it("have no stale state before the second", () => {
    expect(under("state:stale", traceOf(lines), { at: 0 })).toBeNull();
  });
});

it("a control is as long as its span, and no nearer token was passed over", () => {
  const labels = fc.array(fc.constantFrom("template", "problem", "examples", "steps", "states"), { maxLength: 40 });
  fc.assert(
    fc.property(labels, (names) => {
      const where = (...wanted) => names.flatMap((name, at) => (wanted.includes(name) ? at : []));
      const [hidden, allowed] = [where("states"), where("examples", "steps")];
      const control = controlFor(hidden, Uint8Array.from(names, labelIndex), names.length);
      if (allowed.length < hidden.length) return void expect(control).toBeNull();
      const gaps = (some) =>
        some.map((at) => Math.min(...hidden.map((one) => Math.abs(one - at)))).sort((a, b) => a - b);
      expect(allowed).toEqual(expect.arrayContaining(control));
      expect(gaps([...new Set(control)])).toEqual(gaps(allowed).slice(0, hidden.length));
    }),
    { seed: 1 },
  );
});
