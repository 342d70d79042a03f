import type { Prompts } from "../../../../core/prompts.ts";
import { type LabelledText, labelled, type Message, message } from "../../../../core/text.ts";
import { type Action, planText, type World } from "../../pddl/world.ts";
import { type DomainKit, searchSpace } from "../../planning/domain-kit.ts";
import type { Example } from "../../planning/examples.ts";
import type { PromptStyle } from "../../styles.ts";
import { writeChain, writeTrace } from "../../traces/trace-writer.ts";

export const TASK_TEMPLATES = ["planning/system", "planning/problem", "planning/reply"];

export function rulesText({ rules }: DomainKit, prompts: Prompts): string {
  return prompts.render(`planning/rules/${rules.template}`, rules.values).content;
}

/** The rules and the form of the final plan. Every request for a plan has this same message. */
export function rulesMessage(kit: DomainKit, prompts: Prompts): Message {
  const { content } = prompts.render("planning/system", { rules: rulesText(kit, prompts) });
  return message("system", labelled("instructions", content));
}

export function problemText({ wording }: DomainKit, world: World, prompts: Prompts): string {
  const values = { setting: wording.setting(world), start: wording.state(world.start), goal: wording.goal(world) };
  return prompts.render("planning/problem", values).content;
}

export function problemMessage(kit: DomainKit, world: World, prompts: Prompts): Message {
  return message("user", labelled("problem", problemText(kit, world, prompts)));
}

/** The plan in PDDL, with objects named as the prompts name them. */
export function shownPlan({ wording }: DomainKit, plan: readonly Action[]): string {
  return planText(plan.map(({ name, args }) => ({ name, args: args.map(wording.name) })));
}

/** A whole reply: the work, which may be empty, and then the plan. */
export function replyText(
  kit: DomainKit,
  work: LabelledText | "",
  plan: readonly Action[],
  prompts: Prompts,
): LabelledText {
  return prompts.render("planning/reply", { work, plan: labelled("answer", shownPlan(kit, plan)) });
}

export function exampleTurn(question: string, reply: string): Message[] {
  return [message("user", labelled("examples", question)), message("assistant", labelled("examples", reply))];
}

export function exampleTurns(
  kit: DomainKit,
  examples: readonly Example[],
  style: PromptStyle,
  prompts: Prompts,
): Message[] {
  return examples.flatMap(({ world, plan, trace }) => {
    const space = searchSpace(kit, world, plan);
    const work = style === "direct" ? "" : style === "cot" ? writeChain(space) : writeTrace(space, style, trace);
    return exampleTurn(problemText(kit, world, prompts), replyText(kit, work, plan, prompts).content);
  });
}
