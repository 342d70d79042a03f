import { readdirSync } from "node:fs";
import { join, sep } from "node:path";
import { Template } from "@huggingface/jinja";
import { CotlabError, messageOf, UsageError, unknownName } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import type { Json } from "../json.ts";
import { memo } from "../memo.ts";
import { isFolder, packageFile } from "../paths.ts";
import { readTextFile } from "../text-file.ts";
import { joinText, type LabelledText } from "./text.ts";
import { hasParaphrases, type Rewording, reword } from "./wordings.ts";

const EXTENSION = ".jinja";

/** Stands in for a labelled value while Jinja runs. Noncharacters, which Unicode reserves for this kind of use. */
const SLOT = /\ufdd0(\d+)\ufdd1/;

export type PromptValues = Readonly<Record<string, Json | LabelledText>>;

export interface Prompts {
  /**
   * Renders `prompts/<name>.jinja`, without its last newline. A top-level value may be labelled text, whose spans
   * carry over; a template can only place such a value, not filter it. Values are never read as template code.
   */
  render(name: string, values?: PromptValues): LabelledText;
}

/** The templates that one task and method may use, and what identifies them. */
export interface PromptSet extends Prompts {
  readonly fingerprint: string;
  /** A short hash of those among them that the user's folder changes; null if it changes none. */
  readonly changes: string | null;
  /** The text of each template, by name. */
  readonly texts: ReadonlyMap<string, string>;
}

export interface PromptLibrary {
  /** `names` are templates, or folders when they end in `/`. Any other template is refused, so none escapes the fingerprint. */
  select(names: readonly string[], rewording?: Rewording): PromptSet;
  hasParaphrases(names: readonly string[]): boolean;
}

function readFolder(folder: string): Map<string, string> {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(EXTENSION));
  return new Map(
    files
      .map((file): [string, string] => [
        file.slice(0, -EXTENSION.length).replaceAll(sep, "/"),
        readTextFile(join(folder, file)).replace(/\n$/, ""),
      ])
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

function readOverrides(folder: string, shipped: ReadonlyMap<string, string>): Map<string, string> {
  if (!isFolder(folder)) {
    throw new UsageError(
      `There is no folder ${folder}. Give --prompts a folder laid out like ${packageFile("prompts")}.`,
    );
  }
  const overrides = readFolder(folder);
  if (overrides.size === 0) {
    throw new UsageError(`${folder} has no ${EXTENSION} file. Copy the ones to change from ${packageFile("prompts")}.`);
  }
  for (const name of overrides.keys()) {
    if (!shipped.has(name)) throw unknownName(`prompt template in ${folder}:`, name, [...shipped.keys()]);
  }
  return overrides;
}

function isLabelled(value: Json | LabelledText): value is LabelledText {
  return typeof value === "object" && value !== null && "content" in value && "spans" in value;
}

const PRINTED_NAME = /(\{\{-?\s*)([A-Za-z_]\w*(?:\.\w+|\[(?:\d+|'\w+')\])*)(?=\s*(?:-?\}\}|\|(?!\s*default\b)))/g;

/** Jinja prints what is not defined as nothing, so a typo in a user's template would quietly drop part of the prompt. */
function strictly(source: string): string {
  return source.replace(PRINTED_NAME, '$1($2 if $2 is defined else not_given("$2"))');
}

function fill(template: Template, values: PromptValues): LabelledText {
  const slots: (string | LabelledText)[] = [];
  const slot = (text: string | LabelledText): string => `\ufdd0${slots.push(text) - 1}\ufdd1`;
  const context: Record<string, unknown> = {
    not_given(name: string) {
      throw new Error(`it is not given "${name}". It is given: ${Object.keys(values).join(", ") || "nothing"}.`);
    },
  };
  for (const [key, value] of Object.entries(values)) {
    if (isLabelled(value)) context[key] = value.content === "" ? "" : slot(value);
    else context[key] = typeof value === "string" && SLOT.test(value) ? slot(value) : value;
  }
  const pieces = template.render(context).split(SLOT);
  return joinText(pieces.map((piece, index) => (index % 2 === 0 ? piece : (slots[Number(piece)] ?? piece))));
}

/** The shipped templates, with those in `overrideFolder` in their place. */
export function openPrompts(overrideFolder?: string): PromptLibrary {
  const shipped = readFolder(packageFile("prompts"));
  const sources = new Map([
    ...shipped,
    ...(overrideFolder === undefined ? [] : readOverrides(overrideFolder, shipped)),
  ]);
  const compiled = new Map<string, Template>();
  const named = (names: readonly string[]) =>
    [...sources].filter(([name]) => names.some((one) => (one.endsWith("/") ? name.startsWith(one) : name === one)));

  return {
    hasParaphrases: (names) => hasParaphrases(named(names)),
    select(names, rewording = {}) {
      const chosen = new Map(reword(named(names), rewording));
      const changed = named(names).filter(([name, source]) => shipped.get(name) !== source);
      const { instruction } = rewording;
      return {
        fingerprint: fingerprint(instruction === undefined ? [...chosen] : [...chosen, instruction]),
        changes: changed.length > 0 ? fingerprint(changed).slice(0, 6) : null,
        texts: chosen,
        render(name, values = {}) {
          const source = chosen.get(name);
          if (source === undefined) {
            throw new CotlabError(
              `The prompt template "${name}" is not among the task's or the method's \`templates\`.`,
            );
          }
          try {
            const compile = () => new Template(source === shipped.get(name) ? source : strictly(source));
            return fill(
              memo(compiled, source, compile),
              instruction === undefined ? values : { ...values, instruction },
            );
          } catch (error) {
            throw new CotlabError(`The prompt template ${name}${EXTENSION} does not render: ${messageOf(error)}`);
          }
        },
      };
    },
  };
}
