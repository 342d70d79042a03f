import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { TOKEN_LABELS } from "../../src/core/attention.ts";
import { labelTokens } from "../../src/engines/attention/labels.ts";

const PROMPT = { text: "<s>hi", offsets: [0, 3], spans: [], contents: [{ start: 3, end: 5 }] };
const names = (labels) => [...labels].map((index) => TOKEN_LABELS[index]);

function cut(pieces) {
  let end = 0;
  const offsets = pieces.map((piece) => {
    end += piece.length;
    return end - piece.length;
  });
  return { text: pieces.join(""), offsets };
}

const replyLabels = (pieces, spans) => names(labelTokens(PROMPT, { ...cut(pieces), spans }, "reply").labels).slice(2);

describe("labelTokens", () => {
  it("tells the first token, the template, instructions and spans apart", () => {
    const prompt = {
      ...cut(["<s>", "user\n", "Solve", ":", " A on B", "</s>"]),
      contents: [{ start: 8, end: 21 }],
      spans: [{ label: "problem", start: 15, end: 21 }],
    };
    const { labels, promptTokens } = labelTokens(prompt, { ...cut(["Well"]), spans: [] }, "reply");
    expect(names(labels).join(" ")).toBe("first_token template instructions instructions problem template commentary");
    expect(promptTokens).toBe(6);
  });

  it("gives a token that straddles two spans to the one with more of it, and a tie to the earlier", () => {
    const spans = [
      { label: "steps", start: 0, end: 3 },
      { label: "states", start: 3, end: 8 },
    ];
    expect(replyLabels(["ab", "cdef", "gh"], spans)).toEqual(["steps", "states", "states"]);
    expect(replyLabels(["abcd", "efgh"], spans)).toEqual(["steps", "states"]);
    expect(replyLabels(["ab", "cd", "efgh"], spans)).toEqual(["steps", "steps", "states"]);
  });

  it("keeps a one-character answer that is fused with punctuation", () => {
    const answer = [{ label: "answer", start: 4, end: 5 }];
    expect(replyLabels(['{"', ':"3"}', "\n"], answer)).toEqual(["commentary", "answer", "commentary"]);
  });

  it("gives every byte token of a character that character's label", () => {
    const spans = [{ label: "states", start: 1, end: 3 }];
    expect(replyLabels(["a", "", "", "🧱", "b"], spans).join(" ")).toBe("commentary states states states commentary");
  });

  it("agrees with counting each token's characters, and its pieces join to the text", () => {
    const stretch = fc.tuple(fc.constantFrom("steps", "states", "answer", null), fc.integer({ min: 1, max: 5 }));
    fc.assert(
      fc.property(fc.array(stretch, { minLength: 1 }), fc.array(fc.nat(200)), (stretches, cuts) => {
        const owners = stretches.flatMap(([label, length], index) => Array(length).fill(label === null ? -1 : index));
        const spans = stretches.flatMap(([label], index) =>
          label === null ? [] : [{ label, start: owners.indexOf(index), end: owners.lastIndexOf(index) + 1 }],
        );
        const text = "x".repeat(owners.length);
        const offsets = [...new Set([0, ...cuts.map((at) => at % text.length)])].sort((a, b) => a - b);
        const expected = offsets.map((start, token) => {
          const own = owners.slice(start, offsets[token + 1]).filter((owner) => owner >= 0);
          const count = (owner) => own.filter((other) => other === owner).length;
          return stretches[own.toSorted((a, b) => count(b) - count(a))[0]]?.[0] ?? "commentary";
        });
        const { labels, pieces } = labelTokens(PROMPT, { text, offsets, spans }, "reply");
        expect(names(labels).slice(2)).toEqual(expected);
        expect(pieces.join("")).toBe(PROMPT.text + text);
      }),
    );
  });
});
