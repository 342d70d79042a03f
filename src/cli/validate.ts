import type { Command } from "commander";
import { print, printJson } from "./output.ts";

export function register(program: Command): void {
  program
    .command("validate")
    .description("check a plan against a PDDL domain and problem; exits 1 if it is invalid")
    .argument("<domain>", "the PDDL domain file")
    .argument("<problem>", "the PDDL problem file")
    .argument("<plan>", "the plan file, one action per line")
    .option("--json", "print valid, step, unmet and reason as JSON")
    .action(async (domain: string, problem: string, plan: string, flags: { json?: boolean }) => {
      const [{ validatePlan }, { MAX_PDDL_BYTES }, { readTextFile }] = await Promise.all([
        import("../papers/aot-plus/pddl/validate.ts"),
        import("../papers/aot-plus/pddl/pddl.ts"),
        import("../text-file.ts"),
      ]);
      const read = (path: string): string => readTextFile(path, MAX_PDDL_BYTES);
      const verdict = validatePlan(read(domain), read(problem), read(plan), { domain, problem, plan });
      await (flags.json ? printJson(verdict) : print(verdict.valid ? "Valid." : `Invalid. ${verdict.reason}`));
      if (!verdict.valid) process.exitCode = 1;
    });
}
