import fc from "fast-check";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { withoutSecrets, yamlWithoutSecrets } from "../src/secrets.ts";

/** Q stands on both sides of each awkward character, and nowhere else. */
const secretOf = (characters) =>
  fc.array(fc.constantFrom(...characters), { maxLength: 4 }).map((awkward) => `Q${awkward.join("Q")}Q`);

it("leaves no part of a password or query, however YAML quotes the address", () => {
  const style = fc.record({
    defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE"),
    collectionStyle: fc.constantFrom("block", "flow"),
  });
  fc.assert(
    fc.property(secretOf(`'"@,]}:! `), secretOf(`'"@,]}&=/?`), style, (password, key, options) => {
      const address = `http://me:${password}@host:8000/v1?key=${key}#model`;
      const hidden = "http://[hidden]@host:8000/v1?[hidden]#model";
      expect(withoutSecrets(address)).toBe(hidden);
      const text = stringify({ models: [address, "smollm3-3b"], limit: 5 }, { ...options, lineWidth: 0 });
      const stored = yamlWithoutSecrets(text);
      expect(stored).toContain(hidden);
      expect(stored).not.toContain("Q");
      expect(stored).toMatch(/smollm3-3b.*5/s);
    }),
  );
});

it("leaves a file with no secret as it is", () => {
  const text = "models: [http://a:8000/v1, 'http://b/v1#m', hf:owner/repo@main] # see https://example.org/\n";
  expect(parse(text).models).toHaveLength(3);
  expect(yamlWithoutSecrets(text)).toBe(text);
});
