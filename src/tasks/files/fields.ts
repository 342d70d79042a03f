/** The names of fields and columns, as `fieldName` spells them. */
export const INPUT = ["input", "testinput"];
export const OUTPUT = ["output", "testoutput"];
export const DEMONSTRATIONS = ["demonstrations", "demos", "examples", "train"];
export const TEST = ["test"];
export const CLUSTER = ["cluster", "group", "task"];
export const RULE = ["rule"];
export const SPLIT = ["split", "role"];
export const TRAINING = /^(?:train|training|demo|demonstration|example)s?$/i;
/** With a split, these also tell which rows belong together. */
export const ITEM = ["item", "id"];
/** `input1`, `demo 2 output` or `train_input_3`. */
export const NUMBERED = /^(?:demonstration|demo|example|train)?(?:(input|output)(\d{1,4})|(\d{1,4})(input|output))$/;

/** In a question file. Each list is in order of preference. */
export const QUESTION = ["question", "input", "problem"];
export const TARGET = [
  "answernumber",
  "answer",
  "target",
  "output",
  "answers",
  "answerkey",
  "label",
  "correctanswer",
  "correct",
  "finalanswer",
];
/** Shown before the question, in this order. */
export const CONTEXT = ["context", "passage", "paragraph", "article", "story", "body", "premise"];
/** Long text that is known to be no part of the question. */
export const NOT_FOR_THE_MODEL =
  /solution|explanation|rationale|reasoning|equation|^(?:seed|meta)|^(?:exp|comment|note|source|title|licen[cs]e)s?$/;
export const OPTIONS = ["choices", "options"];
/** `A`, `option_b`, `answerC`, `opd` or `choice 3`. */
export const OPTION_COLUMN = /^(?:(?:option|choice|answer|op)?([a-z])|(?:option|choice)([1-9]\d?))$/;
export const RATIONALE = ["rationale"];
