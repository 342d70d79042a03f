import { defineMethod, userMessage } from "cotlab";

/** Shows the question a second time before the model answers. */
export default defineMethod({
  name: "read-twice",
  run: ({ question, ask }) =>
    ask({
      messages: [
        userMessage(question.whole, "Read it again:", question.query, 'Reply with a line "Answer: <number>".'),
      ],
    }),
});
