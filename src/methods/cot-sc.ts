import type { Method } from "../core/method.ts";
import { countSetting, sample, temperatureSetting, winner } from "./sampling.ts";
import { cot, styleRequest } from "./style.ts";

/** Self-consistency: samples of `cot` vote with their parsed answers. One without an answer has no vote. */
export const cotSelfConsistency: Method = {
  ...cot,
  name: "cot-sc",
  settings: (task) => ({ ...cot.settings?.(task), samples: countSetting(10), temperature: temperatureSetting(0.7) }),
  async run(context) {
    const { task, problem, ask, setting } = context;
    const request = { ...(await styleRequest(context, "cot")), temperature: setting("temperature") };
    const replies = await sample(ask, request, setting("samples"));
    const answers = replies.map((reply) => task.read(reply, problem)?.text);
    return replies[answers.indexOf(winner(answers))] ?? replies[0];
  },
};
