export const contextOf = (task, problem, { exampleSeed = 0, examples, ...rest }) => ({
  replyFormat: "free",
  ...rest,
  setting: (name) => (name === "examples" ? (examples ?? task.styles.cot.settings.examples.default) : exampleSeed),
  problem,
});

/** The messages of a task's request in one of its styles. `context` has `prompts`, `data`, and maybe `exampleSeed` and `examples`. */
export const pose = async (task, problem, style, context) =>
  (await task.styles[style].request(contextOf(task, problem, context))).messages;

export const referenceTrace = (task, item, style, context) =>
  task.styles[style].referenceTrace(item, contextOf(task, item.problem, context));
