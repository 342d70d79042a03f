import type { Command } from "commander";
import { describeTokens, NO_TOKENS, withTokensOf } from "../runner/token-totals.ts";
import { addEngineFlags, type EngineFlags, engineOptionsOf, thinkingOf } from "./engine-flags.ts";
import { interruptSignal } from "./interrupt.ts";
import { printJsonLine, warn } from "./output.ts";

async function action(
  file: string,
  flags: EngineFlags & { readonly model: string; readonly chatTemplate?: string; readonly offline?: boolean },
): Promise<void> {
  const [{ z }, { MESSAGES, readJsonLines }, { resolveModel }, { generate }, { terminalProgress }] = await Promise.all([
    import("zod"),
    import("../json-lines.ts"),
    import("../engines/resolve.ts"),
    import("../runner/generate.ts"),
    import("./progress.ts"),
  ]);
  const conversations = (await readJsonLines(file, z.object({ messages: MESSAGES }))).map(
    ({ value }) => value.messages,
  );
  const signal = interruptSignal("The lines printed so far are whole; give the rest of the file to go on.");
  const progress = terminalProgress();
  const model = await resolveModel(flags.model, { progress, chatTemplate: flags.chatTemplate, offline: flags.offline });
  const options = { ...engineOptionsOf(flags), maxTokens: flags.maxTokens, thinking: thinkingOf(flags) };
  let totals = NO_TOKENS;
  for await (const result of generate(model, conversations, options, progress)) {
    signal.throwIfAborted();
    totals = withTokensOf(result, totals);
    await printJsonLine({
      prompt_ids: result.tokens?.promptIds ?? null,
      // As in transformers, the ids include the token that ended the turn and the text does not.
      reply_ids: result.tokens?.replyIds.concat(result.endTokenId ?? []) ?? null,
      reply: result.text,
      stop: result.stop,
      thinking: result.thinking,
      prompt_tokens: result.promptTokens,
      output_tokens: result.outputTokens,
      evaluated_tokens: result.evaluatedTokens,
    });
  }
  warn(describeTokens(totals));
}

export function register(program: Command): void {
  addEngineFlags(
    program
      .command("generate")
      .description("print greedy replies to a file of conversations; nothing is stored")
      .argument("<file>", "JSON Lines with `messages`; - for stdin")
      .requiredOption("--model <spec>", "a catalog name, hf:owner/repo, path or server URL")
      .option("--chat-template <file>", "a Jinja file in place of the model's own chat template")
      .option("--offline", "download nothing, and fail if the model is not on disk"),
  ).action(action);
}
