import { Template } from "@huggingface/jinja";
import type { Tokenizer } from "./tokenizer.ts";

/** What a template's clock always shows: the date that Llama 3.1's and 3.2's templates fall back on. */
const FROZEN_DATE: Readonly<Record<string, string>> = {
  Y: "2024",
  y: "24",
  m: "07",
  d: "26",
  b: "Jul",
  B: "July",
  a: "Fri",
  A: "Friday",
  H: "00",
  M: "00",
  S: "00",
  "%": "%",
};

export type Variables = Readonly<Record<string, unknown>>;

export interface TemplateInput {
  readonly messages: readonly ({ readonly role: string; readonly content: string } & Variables)[];
  readonly variables: Variables;
}

export type TemplateTokens = Pick<Tokenizer, "bosText" | "eosText">;

/**
 * Values that some templates cannot do without. Each is added only to a template that fails without it, since others
 * write something as soon as it is defined.
 */
const DEFAULTS: readonly { readonly variables?: Variables; readonly assistant?: Variables }[] = [
  {},
  { variables: { tools: null } },
  { variables: { tools: [] } },
  { variables: { reasoning_effort: "" } },
  { assistant: { reasoning_content: "" } },
];

/** A dictionary from integers to integers, as a list of pairs: the library takes only strings as keys. */
function withoutIntegerKeys(source: string): string {
  const [whole, start = "", name, body = ""] = /(set\s+(\w+)\s*=\s*)\{([\s,]*\d+:[\d\s:,]*)\}/.exec(source) ?? [];
  if (whole === undefined) return source;
  const pairs = [...body.matchAll(/(\d+):\s*(\d+)/g)].map(([, key, value]) => [Number(key), Number(value)] as const);
  pairs.sort(([a], [b]) => a - b);
  return source
    .replace(whole, start + JSON.stringify(pairs).replaceAll(",", ", "))
    .replace(new RegExp(`\\b${name}\\s*\\|\\s*dictsort\\b`, "g"), `${name}`)
    .replace(new RegExp(`\\b${name}\\[(\\d+)\\]`, "g"), (_, key) => `${new Map(pairs).get(Number(key)) ?? "none"}`);
}

/** Respells the Jinja that @huggingface/jinja lacks. */
function respell(source: string): string {
  return (
    withoutIntegerKeys(source)
      .replace(/\b(is (?:not )?)sameas (true|false|none)\b/g, "$1$2")
      .replace(/('[^'{}\n]*\{\}[^'{}\n]*')\.format\((\w+)\)/g, "$1.replace('{}', $2 | string)")
      // The library's own `strftime_now` reads the real clock and cannot be replaced, so the template calls another name.
      .replace(/\bstrftime_now\b/g, "frozen_strftime")
  );
}

/** A chat template as a function, with a frozen clock. It throws what the template raises. */
export function compileTemplate(source: string, tokens: TemplateTokens): (input: TemplateInput) => string {
  const template = new Template(respell(source));
  const globals = {
    add_generation_prompt: true,
    bos_token: tokens.bosText,
    eos_token: tokens.eosText,
    frozen_strftime: (format: string) => format.replace(/%-?(.)/g, (whole, code) => FROZEN_DATE[code] ?? whole),
  };
  return ({ messages, variables }) => {
    const errors: unknown[] = [];
    for (const added of DEFAULTS) {
      const turns = messages.map((turn) => (turn.role === "assistant" ? { ...added.assistant, ...turn } : turn));
      try {
        return template.render({ ...globals, ...added.variables, ...variables, messages: turns });
      } catch (error) {
        errors.push(error);
      }
    }
    throw errors[0];
  };
}
