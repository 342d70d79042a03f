import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { openPrompts } from "../../src/core/prompts.ts";
import { labelled } from "../../src/core/text.ts";
import { scratch } from "../support/cli.ts";

const NAME = "pattern/methods/cot";

function overriding(source, name = NAME) {
  const folder = scratch();
  mkdirSync(join(folder, "pattern/methods"), { recursive: true });
  writeFileSync(join(folder, `${name}.jinja`), source);
  return openPrompts(folder).select([NAME]);
}

it("places any text as text, with its span", () => {
  const prompts = overriding("A {{ plain }} B {{ marked }} C\n");
  const nasty = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("{{ 1 + 1 }}", "{% if", "\ufdd00\ufdd1", "$&"));
  fc.assert(
    fc.property(nasty, nasty, (plain, marked) => {
      const { content, spans } = prompts.render(NAME, { plain, marked: labelled("problem", marked) });
      expect(content).toBe(`A ${plain} B ${marked} C`);
      expect(spans.map(({ start, end }) => content.slice(start, end))).toEqual(marked === "" ? [] : [marked]);
    }),
  );
});

it("refuses a misnamed override, a broken template and an undeclared one", () => {
  expect(() => overriding("x", "pattern/methods/cott")).toThrow(/Did you mean "pattern\/methods\/cot"/);
  expect(() => overriding("{% if %}").render(NAME)).toThrow(/cot.jinja does not render/);
  expect(() => openPrompts().select([NAME]).render("pattern/methods/direct")).toThrow(/not among/);
  expect(() => openPrompts(scratch())).toThrow(/no .jinja file/);
});

it("refuses a variable that the template is not given, which would silently leave a gap in the prompt", () => {
  expect(() => overriding("{{ questoin }} Think.").render(NAME, { question: "?" })).toThrow(/questoin.*question/s);
  const field = overriding("{% for d in pairs %}{{ d.input }}{{ d.rationale | trim }}{% endfor %}");
  expect(() => field.render(NAME, { pairs: [{ input: "a" }] })).toThrow(/not given "d.rationale"/);
  expect(field.render(NAME, { pairs: [{ input: "a", rationale: " b " }] }).content).toBe("ab");
  const fine = "{% set end = '.' %}{% for word in words %}{{ loop.index }}{{ word }}{% endfor %}{{ end }}";
  expect(overriding(fine).render(NAME, { words: ["a"] }).content).toBe("1a.");
});
