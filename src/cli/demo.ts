import type { Command } from "commander";
import type { Experiment } from "../runner/experiment.ts";
import type { ExecuteFlags } from "./execute.ts";
import { print, warn } from "./output.ts";
import { addExecuteFlags } from "./run.ts";
import { experimentOf } from "./run-flags.ts";

const MODEL = "smollm2-360m";

/**
 * Small enough for three minutes on two cores. The papers' own tasks are beyond so small a model. The reply is
 * scaffolded, since it would otherwise explain itself under `direct` too.
 */
const DEMO: Omit<Experiment, "models"> = {
  tasks: ["easy-sums"],
  methods: ["direct", "cot"],
  replyFormat: "scaffold",
  limit: 30,
  maxTokens: 256,
};

const CLOSING = `
A model this small only shows the machinery: its numbers say nothing about the papers' findings.
For a real row of "The Curse of CoT", run:

  cotlab run --model qwen2.5-7b --task mini-arc,list-functions --method direct,cot,react,tot`;

export function register(program: Command): void {
  addExecuteFlags(
    program.command("demo").description("compare direct answering with chain of thought on a small model"),
  ).action(async (flags: ExecuteFlags) => {
    const { execute } = await import("./execute.ts");
    await execute({ ...DEMO, ...experimentOf(flags), models: flags.model ?? [MODEL] }, ["accuracy"], flags);
    await (flags.json ? warn : print)(CLOSING);
  });
}
