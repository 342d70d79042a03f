import type { Prompts } from "../../../../core/prompts.ts";
import { type LabelledText, labelled } from "../../../../core/text.ts";
import { type Action, planText, type World } from "../../pddl/world.ts";
import type { Exchange, PromptStyle } from "../../styles.ts";
import { writeTrace } from "../../traces/trace-writer.ts";
import { type DomainKit, searchSpace } from "./domain-kit.ts";
import type { Example } from "./examples.ts";

export const TASK_TEMPLATES = ["planning/system", "planning/problem", "planning/reply"];

export function rulesText({ rules }: DomainKit, prompts: Prompts): string {
  return prompts.render(`planning/rules/${rules.template}`, rules.values).content;
}

export function problemText({ wording }: DomainKit, world: World, prompts: Prompts): string {
  const values = { setting: wording.setting(world), start: wording.state(world.start), goal: wording.goal(world) };
  return prompts.render("planning/problem", values).content;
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

export function exampleExchange(
  kit: DomainKit,
  { world, plan, trace }: Example,
  style: PromptStyle,
  prompts: Prompts,
): Exchange {
  const work = style === "direct" ? "" : writeTrace(searchSpace(kit, world, plan), style, trace);
  return [problemText(kit, world, prompts), replyText(kit, work, plan, prompts).content];
}
