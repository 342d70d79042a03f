import type { AttentionView, Trace } from "../core/attention.ts";
import { resolveModel } from "../engines/resolve.ts";
import { splitThinking } from "../engines/thinking.ts";
import { CallError, UsageError } from "../errors.ts";
import { REGISTRY } from "../library/registry.ts";
import { SILENT } from "../progress.ts";
import { attentionPage } from "../report/html/attention-page.ts";
import { checkAttends, inPlaceOfThinking } from "../runner/attention/check.ts";
import { viewOf, viewOfItem } from "../runner/attention/view.ts";
import { checkedModel } from "../runner/model.ts";
import { prepare } from "../runner/prepare.ts";
import { describeAttention, readConversations } from "./attention-file.ts";
import { execute } from "./execute.ts";
import { interruptSignal } from "./interrupt.ts";
import { printJsonLine, warn } from "./output.ts";
import { checkOutputFile, writeOutputFile } from "./output-file.ts";
import { terminalProgress } from "./progress.ts";
import { engineOptionsOf, experimentOf, type RunFlags } from "./run-flags.ts";

interface AttentionFlags extends RunFlags {
  readonly file?: string;
  readonly trace: Trace;
  readonly mask?: string[];
  readonly edit?: string[];
  readonly view?: string;
  readonly viewFrom?: number;
}

async function writePage(path: string, view: AttentionView): Promise<void> {
  await writeOutputFile(path, attentionPage(view));
  warn(`Wrote ${path}.`);
}

async function measureFile(file: string, flags: AttentionFlags): Promise<void> {
  const { view, viewFrom: from, chatTemplate, offline } = flags;
  const [spec, ...others] = flags.model ?? [];
  if (spec === undefined || others.length > 0) throw new UsageError("Give --file exactly one --model.");
  const [mask, ...moreMasks] = flags.mask ?? [];
  if (moreMasks.length > 0) throw new UsageError("With --file, give --mask one label at a time.");
  const conversations = await readConversations(file, mask);
  if (view !== undefined && conversations.length > 1) {
    throw new UsageError(`--view shows one conversation, and ${file} has ${conversations.length}. Give it one line.`);
  }
  const signal = interruptSignal("The lines printed so far are whole; give the rest of the file to go on.");
  const progress = terminalProgress();
  const model = await resolveModel(spec, { progress, chatTemplate, offline });
  checkAttends(
    model,
    conversations.some(({ request }) => request.probes),
  );
  const { thinks } = checkedModel(model, flags.thinking, flags.context, progress);
  const unthinking = conversations.find(({ request }) => thinks && splitThinking(request.reply).thinking === "");
  if (unthinking) progress.note(inPlaceOfThinking(model, `the reply on line ${unthinking.line}`));

  const engine = await model.open(engineOptionsOf(flags), progress);
  const bar = progress.bar(`${model.label} attention`, conversations.length, "items");
  const unmasked: number[] = [];
  try {
    for (const [done, { line, request: given }] of conversations.entries()) {
      bar.update(done);
      const request = { ...given, thinking: thinks };
      const summary = await engine.attend(request).catch((error: unknown) => {
        signal.throwIfAborted();
        throw error instanceof CallError ? new CallError(`${file}, line ${line}: ${error.message}`) : error;
      });
      signal.throwIfAborted();
      const described = describeAttention(summary, request.queries);
      if (described.masked_tokens === 0) unmasked.push(line);
      await printJsonLine(described);
      const options = { title: `${model.label}, ${file}`, from, progress };
      if (view !== undefined) await writePage(view, await viewOf(engine, request, summary, options));
    }
    bar.update(conversations.length);
  } finally {
    bar.stop();
    await engine.close();
  }
  if (unmasked.length > 0) {
    progress.note(
      `There was nothing to hide before the scored tokens in ${unmasked.length} of ${conversations.length} ` +
        `conversations, the first on line ${unmasked[0]}. To hide a part of the reply, add "queries": "answer".`,
    );
  }
}

async function measureTasks(flags: AttentionFlags): Promise<void> {
  const { trace: attention, mask, edit, view, db, offline } = flags;
  const experiment = { ...experimentOf(flags), attention, mask, edit };
  if (view === undefined) return execute(experiment, ["attention"], flags);

  const progress = terminalProgress();
  const asked = flags.model && flags.task && flags.method && flags.items?.length === 1;
  const quietly = { ...engineOptionsOf(flags), db, offline, progress: { ...progress, note: SILENT.note } };
  const job = asked ? await prepare(experiment, quietly, REGISTRY, true) : undefined;
  if (job?.conditions[0] === undefined || job.conditions.length > 1) {
    throw new UsageError("--view shows one reply. Give one --model, --task and --method, and one item with --items.");
  }
  await execute(experiment, ["attention"], flags);
  await writePage(view, await viewOfItem({ ...job, progress }, job.conditions[0], flags.viewFrom));
}

export function measure(flags: AttentionFlags): Promise<void> {
  if (flags.view !== undefined) checkOutputFile(flags.view);
  else if (flags.viewFrom !== undefined) throw new UsageError("--view-from goes with --view.");
  return flags.file === undefined ? measureTasks(flags) : measureFile(flags.file, flags);
}
