const contextOf = (problem, { exampleSeed = 0, ...rest }) => ({
  replyFormat: "free",
  setting: () => exampleSeed,
  ...rest,
  problem,
});

/** The messages of a task's request in one of its styles. `context` has `prompts`, `data` and `exampleSeed`. */
export const pose = async (task, problem, style, context) =>
  (await task.styles[style].request(contextOf(problem, context))).messages;

export const referenceTrace = (task, item, style, context) =>
  task.styles[style].referenceTrace(item, contextOf(item.problem, context));
