// Run it with: npx tsx own-task-and-method.ts [MODEL]
import { defineMethod, defineTask, formatReport, run, userMessage } from "cotlab";

const words = ["lamp", "river", "stone", "cloud", "tiger", "bread", "chair", "grass"];
const pair = (word: string) => ({ input: word, output: `${word} ${word}` });

const sayTwice = defineTask({
  name: "say-twice",
  items: words.slice(4).map((word) => ({ demonstrations: words.slice(0, 4).map(pair), ...pair(word) })),
});

// Two calls: the model states the rule, and then answers with that in view.
const ruleFirst = defineMethod({
  name: "rule-first",
  async run({ question, ask }) {
    const rule = await ask({ messages: [userMessage(question.demonstrations, "State the rule in one sentence.")] });
    const format = 'Reply with JSON in this form: {"answer": "your answer"}';
    return ask({ messages: [userMessage(`A hint: ${rule.text}`, question.whole, format)] });
  },
});

const { filter } = await run({
  models: [process.argv[2] ?? "smollm2-360m"],
  tasks: [sayTwice],
  methods: ["direct", ruleFirst],
  maxTokens: 40,
});
console.log(await formatReport("table", { filter, sections: ["accuracy"] }));
