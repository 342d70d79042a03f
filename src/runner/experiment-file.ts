import { existsSync, readdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { messageOf, UsageError, unknownName } from "../errors.ts";
import { packageFile } from "../paths.ts";
import { SECTION_NAMES, type SectionName } from "../report/types.ts";
import { readTextFile } from "../text-file.ts";
import type { Experiment, Grid } from "./experiment.ts";

/** The longest preset is about 1 kB. */
const MAX_BYTES = 256 * 1024;
/** A real file nests four deep, and the YAML parser's stack is finite. */
const MAX_NESTING = 32;
const EXTENSION = ".yaml";

export interface ExperimentFile {
  readonly description: string;
  readonly paper: string;
  readonly tables: readonly SectionName[];
  readonly experiment: Experiment & { readonly grids: readonly Grid[] };
}

/** People write `a, b` or a lone `a` where a list is meant. */
function listOf<T extends z.ZodType>(element: T) {
  const split = (value: unknown) =>
    typeof value === "string" ? value.split(",").map((part) => part.trim()) : Array.isArray(value) ? value : [value];
  return z.preprocess((value) => (value === undefined ? value : split(value)), z.array(element).min(1));
}

const numeric = <T extends z.ZodType>(number: T) =>
  z.preprocess((value) => (typeof value === "string" && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value), number);
const whole = (min: number) => numeric(z.int().min(min));
const name = z.string().min(1);

const GRID = z.strictObject({
  tasks: listOf(name),
  methods: listOf(name),
  shots: listOf(whole(0)).optional(),
  set: z.record(z.string(), numeric(z.number())).optional(),
});

const FILE = GRID.partial().extend({
  description: z.string().nullish(),
  paper: z.string().nullish(),
  models: listOf(name).default([]),
  grids: z.array(GRID).min(1).optional(),
  limit: whole(1).optional(),
  seed: whole(0).optional(),
  items: listOf(whole(0)).optional(),
  "reply-format": z.enum(["free", "scaffold"]).optional(),
  "max-tokens": whole(1).optional(),
  thinking: z.literal(["on", "off", true, false]).optional(),
  judge: name.optional(),
  prompts: name.optional(),
  attention: z.enum(["own", "reference"]).optional(),
  tables: listOf(z.enum(SECTION_NAMES)).default(["accuracy"]),
});

export function presetNames(): string[] {
  return readdirSync(packageFile("experiments"))
    .filter((file) => file.endsWith(EXTENSION))
    .map((file) => file.slice(0, -EXTENSION.length))
    .sort();
}

function checkNesting(text: string, path: string): void {
  text.split("\n").reduce((open, line, index) => {
    let depth = open;
    // Each `- ` or `? ` that starts a line opens a level, as each bracket does.
    let deepest =
      depth + (/^(?:\s*[-?](?=\s))*/.exec(line.slice(0, 8 * MAX_NESTING))?.[0].replace(/\s/g, "").length ?? 0);
    for (const character of line) {
      depth = Math.max(0, depth + Number("[{".includes(character)) - Number("]}".includes(character)));
      deepest = Math.max(deepest, depth);
    }
    if (deepest > MAX_NESTING)
      throw new UsageError(`${path}, line ${index + 1}: nested more than ${MAX_NESTING} deep.`);
    return depth;
  }, 0);
}

function explain(issue: z.core.$ZodIssue, document: Document, lines: LineCounter, path: string): UsageError {
  const at = (node: unknown) =>
    isNode(node) && node.range ? `${path}, line ${lines.linePos(node.range[0]).line}` : path;
  const nodes = issue.path.map((_, cut) => document.getIn(issue.path.slice(0, issue.path.length - cut), true));
  if (issue.code === "unrecognized_keys") {
    const [key = ""] = issue.keys;
    const map = issue.path.length === 0 ? document.contents : nodes[0];
    const pair = isMap(map) ? map.items.find((one) => isScalar(one.key) && one.key.value === key) : undefined;
    const known = Object.keys(issue.path.length === 0 ? FILE.shape : GRID.shape);
    return new UsageError(`${at(pair?.key)}: ${unknownName("key", key, known).message}`);
  }
  const field =
    issue.path.length === 0 ? "the file must be a map of keys such as tasks and methods" : issue.path.join(".");
  return new UsageError(`${at(nodes.find(isNode))}: ${field}: ${issue.message}.`);
}

function parse(text: string, path: string): z.infer<typeof FILE> {
  checkNesting(text, path);
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, logLevel: "error" });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw new UsageError(`${path}, line ${lines.linePos(fault.pos[0]).line}: ${fault.message}.`);
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}.`);
  }
  const { data, error } = FILE.safeParse(value);
  // A misspelt key also shows as a missing one, and the misspelling is the cause.
  const issue = error?.issues.find(({ code }) => code === "unrecognized_keys") ?? error?.issues[0];
  if (data === undefined) throw issue ? explain(issue, document, lines, path) : error;
  return data;
}

/** A preset by its name, or an experiment file by its path. Paths inside a file are taken from that file's folder. */
export function readExperiment(spec: string): ExperimentFile {
  const presets = presetNames();
  const isPreset = presets.includes(spec);
  if (!isPreset && !existsSync(spec) && !/[./\\]/.test(spec)) throw unknownName("preset", spec, presets);
  const path = isPreset ? packageFile("experiments", spec + EXTENSION) : spec;
  const file = parse(readTextFile(path, MAX_BYTES), path);

  const beside = (given: string) =>
    /[./\\]/.test(given) && existsSync(resolve(dirname(path), given)) ? resolve(dirname(path), given) : given;
  const { tasks, methods, shots, set, thinking } = file;
  if (file.grids ? tasks || methods : !(tasks && methods)) {
    throw new UsageError(`${path}: give either both tasks and methods, or grids.`);
  }
  const grids = (file.grids ?? [{ tasks: tasks ?? [], methods: methods ?? [] }]).map((grid: z.infer<typeof GRID>) => ({
    tasks: grid.tasks.map(beside),
    methods: grid.methods,
    shots: grid.shots ?? shots,
    set: { ...set, ...grid.set },
  }));
  return {
    description: file.description?.trim() ?? "",
    paper: file.paper?.trim() ?? "",
    tables: file.tables,
    experiment: {
      grids,
      models: file.models.map(beside),
      limit: file.limit,
      seed: file.seed,
      items: file.items,
      replyFormat: file["reply-format"],
      maxTokens: file["max-tokens"],
      thinking: thinking === undefined ? undefined : thinking === "on" || thinking === true,
      judge: file.judge && beside(file.judge),
      prompts: file.prompts && resolve(dirname(path), file.prompts),
      attention: file.attention,
    },
  };
}
