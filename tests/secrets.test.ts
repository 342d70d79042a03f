import fc from "fast-check";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { yamlWithoutSecrets } from "../src/runner/record-sources.ts";
import { withoutSecrets } from "../src/secrets.ts";

/** Q stands on both sides of each awkward character, and nowhere else. */
const secretOf = (characters) =>
  fc.array(fc.constantFrom(...characters), { maxLength: 4 }).map((awkward) => `Q${awkward.join("Q")}Q`);

const address = fc
  .tuple(secretOf(`'"@,]}:! ?/#`), secretOf(`'"@,]}&=/? `))
  .map(([password, key]) => `http://me:${password}@host:8000/v1?key=${key}#model`);

it("leaves no part of a password or query, however the address is listed or quoted", () => {
  const style = fc.record({
    defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_FOLDED"),
    collectionStyle: fc.constantFrom("block", "flow"),
  });
  fc.assert(
    fc.property(address, address, fc.constantFrom(",", ", "), style, (first, second, comma, options) => {
      const listed = ["qwen3-8b", first, second].join(comma);
      for (const word of [first, `--judge=${first}`, listed]) expect(withoutSecrets(word)).not.toContain("Q");
      const stored = yamlWithoutSecrets(stringify({ models: [first, "smollm3-3b"], listed, limit: 5 }, options));
      expect(stored).not.toContain("Q");
      expect(parse(stored)).toMatchObject({ models: [expect.stringContaining("[hidden]"), "smollm3-3b"], limit: 5 });
    }),
  );
});

it("keeps the rest of an address, and hides secrets in comments and prose", () => {
  const text =
    "models: [http://me:Q@a/v1?key=Q#m,smollm3-3b] # or http://b/v1?key=Q\nnotice: From http://me:Q@c, daily\n";
  const stored = yamlWithoutSecrets(text);
  expect(parse(stored)).toEqual({
    models: ["http://[hidden]@a/v1?[hidden]#m", "smollm3-3b"],
    notice: "From http://[hidden]@c, daily",
  });
  expect(stored).toContain("# or http://b/v1?[hidden]");
});

it("leaves a file with no secret as it is", () => {
  const text = "models:   [http://a:8000/v1, 'http://b/v1#m', hf:owner/repo@main]\njudge: http://c:8000 # ask me@lab\n";
  expect(yamlWithoutSecrets(text)).toBe(text);
});
