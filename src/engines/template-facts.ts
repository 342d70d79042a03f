import type { Model } from "../core/model.ts";
import { CallError, CotlabError, messageOf } from "../errors.ts";
import { compileTemplate, type TemplateInput, type Variables } from "./jinja.ts";
import { THINK, THINKING_FORMATS, type ThinkingFormat, type ThinkingStart } from "./thinking.ts";

/** What a template is given to set its thinking. */
interface PromptSettings {
  readonly variables: Variables;
  /** Added to the last message, for a template that reads its switch there and takes it out again. */
  readonly suffix?: string;
}

interface Switch {
  readonly on: PromptSettings;
  readonly off: PromptSettings;
  /** Other templates use this variable for something else, so it is a switch only if `off` closes the thinking. */
  readonly mustClose?: boolean;
}

const setting = (thinks: boolean, more: Variables = {}): PromptSettings => ({
  variables: { enable_thinking: thinks, thinking: thinks, ...more },
});
const byVariable = (name: string, on: unknown, off: unknown): Switch => ({
  on: setting(true, on === undefined ? {} : { [name]: on }),
  off: setting(false, { [name]: off }),
});

export const USUAL_SWITCH: Switch = { on: setting(true), off: setting(false) };

/** The ways in which templates switch thinking. The first that changes the prompt is used. */
const SWITCHES: readonly Switch[] = [
  USUAL_SWITCH,
  byVariable("reasoning", undefined, false), // Cohere
  byVariable("disable_reasoning", undefined, true), // Muse Spark
  ...[
    byVariable("thinking_mode", "enabled", "disabled"), // MiniMax M3
    byVariable("thinking_budget", undefined, 0), // Seed-OSS
    byVariable("reasoning_effort", undefined, "minimal"), // Solar Open
    byVariable("reasoning_effort", "high", "no_think"), // Hy3
    { on: setting(true), off: { ...setting(false), suffix: " /no_think" } }, // Nemotron Nano 2
  ].map((one) => ({ ...one, mustClose: true })),
];

const EFFORTS = ["minimal", "low", "medium", "high", "xhigh", "max"];
/** A template that copies any word into the prompt does not say which the model knows. These three are usual. */
export const USUAL_EFFORTS = ["low", "medium", "high"];
const NO_SUCH_EFFORT = "cotlab_effort";

const [QUESTION, THOUGHT, ANSWER] = ["cotlab_question", "cotlab_thought", "cotlab_answer"];
const ASKED = [{ role: "user", content: QUESTION }];

/** A finished turn, with thinking under each name that templates look for. */
const ANSWERED: TemplateInput = {
  messages: [
    ...ASKED,
    { role: "assistant", content: ANSWER, reasoning_content: THOUGHT, reasoning: THOUGHT, thinking: THOUGHT },
  ],
  variables: { ...USUAL_SWITCH.on.variables, add_generation_prompt: false },
};

const SYSTEM = "cotlab_system";
const WITH_SYSTEM: TemplateInput = { messages: [{ role: "system", content: SYSTEM }, ...ASKED], variables: {} };

type Turn = { readonly role: string; readonly content: string };

function asking({ variables, suffix = "" }: PromptSettings, turns: readonly Turn[] = ASKED) {
  const ending = (at: number) => (at === turns.length - 1 ? suffix : "");
  return { messages: turns.map(({ role, content }, at) => ({ role, content: content + ending(at) })), variables };
}

const withEffort = ({ variables, suffix }: PromptSettings, effort: string): PromptSettings => ({
  variables: { ...variables, reasoning_effort: effort, reasoning_strength: effort, thinking_effort: effort },
  suffix,
});

const atEffort = (effort: string) => asking(withEffort(USUAL_SWITCH.on, effort));

/** Everything that `factsFrom` may ask to have rendered, for a server that has to be asked beforehand. */
export const TEMPLATE_PROBES: readonly TemplateInput[] = [
  ANSWERED,
  WITH_SYSTEM,
  ...SWITCHES.flatMap(({ on, off }) => [asking(on), asking(off)]),
  ...[NO_SUCH_EFFORT, ...EFFORTS].map(atEffort),
];

export interface TemplateFacts {
  readonly thinking: Model["thinking"];
  /** The values of `effort` that change the prompt, lowest first. */
  readonly efforts: readonly string[];
  /** Undefined where the model does not think. */
  readonly format?: ThinkingFormat;
  readonly switch: Switch;
  /** False where it drops or refuses a system message. */
  readonly hasSystemRole: boolean;
}

/** `tail` is what the template wrote after the last message. */
export function thinkingStart(own: ThinkingFormat | undefined, tail: string): ThinkingStart {
  if (own === undefined) return { format: THINK, state: "unexpected" };
  const endsWith = (mark: RegExp) => new RegExp(`(?:${mark.source})\\s*$`).test(tail);
  // K2 Horizon has a mark for each effort.
  const opened = [own, ...THINKING_FORMATS.filter(({ closing }) => closing.test(own.close))].find(({ opening }) =>
    endsWith(opening),
  );
  if (opened) return { format: opened, state: "open" };
  // Solar Open writes an empty thought and starts a new message, in which the answer's mark is still to come.
  const emptied = tail.includes(own.open + own.close.slice(0, -(own.directClose?.length ?? 0) || undefined));
  return { format: own, state: endsWith(own.closing) || emptied ? "closed" : "possible" };
}

const tailOf = (prompt = ""): string => prompt.slice(prompt.lastIndexOf(QUESTION) + QUESTION.length);

/** The format that a template shows: at the end of its prompt, around a turn's thinking, or in its system prompt. */
function formatIn(on: string, off: string, answered: string): ThinkingFormat | undefined {
  const formats = THINKING_FORMATS.filter(({ answerOpening, gap }) => !answerOpening || (on + answered).includes(gap));
  return (
    formats.find((format) => thinkingStart(format, tailOf(on)).state === "open") ??
    formats.find((format) => thinkingStart(format, tailOf(off)).state === "closed") ??
    formats.find(({ closing }) => closing.test(tailOf(answered))) ??
    formats.find(({ close }) => on.includes(close))
  );
}

function effortsIn(render: (input: TemplateInput) => string | undefined): string[] {
  const unknown = render(atEffort(NO_SUCH_EFFORT));
  if (unknown?.includes(NO_SUCH_EFFORT)) return USUAL_EFFORTS;
  return EFFORTS.filter((effort) => ![undefined, unknown].includes(render(atEffort(effort))));
}

/** Works out how a template thinks from what it renders. `render` gives undefined where the template raises. */
export function factsFrom(render: (input: TemplateInput) => string | undefined, source = ""): TemplateFacts {
  const answered = render(ANSWERED) ?? "";
  const common = { efforts: effortsIn(render), hasSystemRole: render(WITH_SYSTEM)?.includes(SYSTEM) ?? false };
  for (const candidate of SWITCHES) {
    const [on, off] = [render(asking(candidate.on)), render(asking(candidate.off))];
    if (on === undefined || off === undefined || on === off) continue;
    // Apertus has a switch, and shows its marks only around thinking that is given in a form of its own.
    const format = formatIn(on, off, answered) ?? THINKING_FORMATS.find(({ open }) => source.includes(open)) ?? THINK;
    const closes = (prompt: string) => thinkingStart(format, tailOf(prompt)).state === "closed";
    if (closes(on) || (candidate.mustClose && !closes(off))) continue;
    return { ...common, thinking: "optional", format, switch: candidate };
  }
  const prompt = render(asking(USUAL_SWITCH.on)) ?? "";
  const format = formatIn(prompt, prompt, answered);
  const thinks = format !== undefined && thinkingStart(format, tailOf(prompt)).state !== "closed";
  return { ...common, thinking: thinks ? "always" : "never", format, switch: USUAL_SWITCH };
}

/** `name` is what errors call the template. */
export function templateFacts(source: string, name = "The chat template"): TemplateFacts {
  let template: (input: TemplateInput) => string;
  try {
    template = compileTemplate(source, { bosText: "", eosText: "" });
    if (!template(asking(USUAL_SWITCH.on)).includes(QUESTION)) throw new Error("it leaves the message out.");
  } catch (error) {
    throw new CotlabError(
      `${name} cannot pose a plain question: ${messageOf(error)}\nGive another with --chat-template.`,
    );
  }
  return factsFrom((input) => {
    try {
      return template(input);
    } catch {
      return undefined;
    }
  }, source);
}

export const NO_SYSTEM_ROLE = "its chat template has no system role. Put the text into the prompt instead.";

/** What a model can do by its template. `lacks` is what its weights rule out. */
export function templateAbilities(
  source: string,
  lacks: Model["lacks"],
): Pick<Model, "thinking" | "efforts" | "lacks"> {
  const { thinking, efforts, hasSystemRole } = templateFacts(source);
  return { thinking, efforts, lacks: hasSystemRole ? lacks : { ...lacks, system: NO_SYSTEM_ROLE } };
}

/** What a template is given for these messages, with its thinking switched on or off. */
export function templateInput(facts: TemplateFacts, messages: readonly Turn[], thinking: boolean, effort?: string) {
  const settings = thinking ? facts.switch.on : facts.switch.off;
  if (effort === undefined) return asking(settings, messages);
  if (thinking && facts.efforts.includes(effort)) return asking(withEffort(settings, effort), messages);
  throw new CallError(`The model does not take the effort "${effort}"${thinking ? "" : " when it does not think"}.`);
}
