import type { ReplyText } from "../../../../core/request.ts";
import type { Answer } from "../../../../core/task.ts";
import { answerInLines, cutInLine, type ReplyLine, replyLines } from "../../../../tasks/answers/reply-lines.ts";
import { type AcreProblem, type BlicketRule, objectsOf } from "./rule.ts";

/** Room for every object of a problem and a remark. A longer line is prose. */
const MAX_LINE_CHARACTERS = 600;

const LIGHT = "(on|off|undetermined)";
const AFTER_ARROW = new RegExp(String.raw`(?:->|→|=>|:) ?(?:(?:the )?light (?:is )?)?${LIGHT}\b(?! ?(?:/|or\b))`);
const AT_END = new RegExp(String.raw`(?:[:=–—-]|\bis|\bbe) ?${LIGHT}[.,;]?$`);
const ONE_LIGHT = new RegExp(String.raw`^(?:- )?(?:(?:test |query |case )?\d ?(?:[.:)]|->) ?)?${LIGHT}[.,;]?$`);
const ONLY_LIGHTS = new RegExp(`^(?:${LIGHT}[ ,;.]*)+$`);

/** One label that a line states. */
interface Label {
  /** Sorted and joined, and empty where the line names none. */
  readonly objects: string;
  readonly light: string;
  readonly line: ReplyLine;
}

const keyOf = (objects: readonly string[]) => objects.toSorted().join();

function plain({ text }: ReplyLine): string {
  if (text.length > MAX_LINE_CHARACTERS) return "…";
  const bare = text.toLowerCase().replace(/\([^()]*\)|[*`"'[\]{}]/g, "");
  // The cells of a table's row read as `objects -> light`.
  return bare
    .replace(/^\||\|$/g, "")
    .replaceAll("|", "->")
    .replace(/\s+/g, " ")
    .trim();
}

function labelsIn(line: ReplyLine, text: string, known: readonly string[]): Label[] {
  if (ONLY_LIGHTS.test(text)) return (text.match(/[a-z]+/g) ?? []).map((light) => ({ objects: "", light, line }));
  const alone = ONE_LIGHT.exec(text);
  const match = alone ?? AFTER_ARROW.exec(text) ?? AT_END.exec(text);
  const objects = keyOf(known.filter((object) => text.slice(0, match?.index).includes(object)));
  return match?.[1] && (alone || objects !== "") ? [{ objects, light: match[1], line }] : [];
}

/** Bare labels must be as many as the tests. Labels beside objects must be beside the tests', in any order. */
function answerOf(run: readonly Label[], queries: readonly string[]): Answer | null {
  const bare = run.every(({ objects }) => objects === "");
  const said = bare ? run : run.slice(-queries.length);
  const [first, last] = [said[0], said.at(-1)];
  if (!first || !last || said.length !== queries.length) return null;
  const unused = [...said];
  const lights = queries.map((query) => {
    const at = unused.findIndex(({ objects }) => bare || objects === query);
    return at < 0 ? undefined : unused.splice(at, 1)[0]?.light;
  });
  return lights.includes(undefined) ? null : { text: lights.join(", "), start: first.line.start, end: last.line.end };
}

/** One label for each test. The text is the labels in the tests' order, such as `off, undetermined, on, off`. */
export function readLights(reply: ReplyText, problem: AcreProblem): Answer | null {
  const known = objectsOf(problem);
  const queries = problem.queries.map(keyOf);
  const find = (lines: readonly ReplyLine[]): Answer | null => {
    let found: Answer | null = null;
    let run: Label[] = [];
    for (const line of lines) {
      const text = plain(line);
      const said = labelsIn(line, text, known);
      run.push(...said);
      if (said.length > 0 || text === "") continue;
      found = answerOf(run, queries) ?? found;
      run = [];
    }
    return answerOf(run, queries) ?? found;
  };
  return answerInLines(reply, { names: "answers?|output|test cases", find });
}

const RULE_LINE = /^(?:- )?(blickets|not blickets|non-blickets|at least one of) ?:(.*)/;

/** The last rule in a reply, as `showRule` writes it. It starts at its `Blickets:` line. */
export function readRule(reply: ReplyText, problem: AcreProblem): BlicketRule | null {
  const known = objectsOf(problem);
  let rule: { blickets: string[]; inert: string[] | undefined; groups: string[][] } | undefined;
  let end = 0;
  for (const line of replyLines(reply.text)) {
    const [, kind, list = ""] = RULE_LINE.exec(plain(line)) ?? [];
    if (kind === undefined) continue;
    const objects = known.filter((object) => list.includes(object));
    if (kind === "blickets") rule = { blickets: objects, inert: undefined, groups: [] };
    else if (rule && kind !== "at least one of") rule.inert = objects;
    else if (objects.length > 0) rule?.groups.push(objects);
    end = line.end;
  }
  return rule?.inert && !cutInLine(reply, end) ? { ...rule, inert: rule.inert } : null;
}
