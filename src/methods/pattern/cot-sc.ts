import type { Method } from "../../core/method.ts";
import type { PatternTask } from "../../tasks/pattern/types.ts";
import { sample, winner } from "../sampling.ts";
import { COT_TEMPLATE, cotRequest } from "./cot.ts";
import { ANY_PATTERN_TASK } from "./prompt.ts";

/** Self-consistency: samples of `cot` vote with their parsed answers. One without an answer has no vote. */
export const cotSelfConsistency: Method<PatternTask> = {
  name: "cot-sc",
  ...ANY_PATTERN_TASK,
  templates: () => [COT_TEMPLATE],
  settings: () => ({
    samples: { default: 10, min: 1, max: 1000 },
    temperature: { default: 0.7, min: 0, max: 2, fractional: true },
  }),
  async run(context) {
    const { task, problem, ask, setting } = context;
    const request = { ...cotRequest(context), temperature: setting("temperature") };
    const replies = await sample(ask, request, setting("samples"));
    const answers = replies.map((reply) => task.read(reply, problem)?.text);
    return replies[answers.indexOf(winner(answers))] ?? replies[0];
  },
};
