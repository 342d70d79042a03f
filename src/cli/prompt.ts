import type { Settings } from "../core/settings.ts";
import { openData } from "../download/datasets.ts";
import { UsageError } from "../errors.ts";
import { REGISTRY } from "../library/registry.ts";
import { designOf } from "../runner/arms.ts";
import { expand } from "../runner/expand.ts";
import { expectedOf } from "../runner/grade.ts";
import { firstRequests } from "../runner/spec.ts";
import { print, printJson } from "./output.ts";
import { terminalProgress } from "./progress.ts";

interface Flags extends Settings {
  readonly task: string;
  readonly method: string;
  readonly item: number;
  readonly json?: boolean;
}

export async function prompt({ task, method, item: id, json, ...settings }: Flags): Promise<void> {
  if ([settings.shots].flat().length > 1) throw new UsageError("A prompt has one number of shots. Give one.");
  const design = designOf({ models: [], tasks: [task], methods: [method], items: [id], ...settings });
  const [spec] = await expand(design, REGISTRY, openData(terminalProgress()));
  const item = spec?.items.all[0];
  const [request] = spec && item ? await firstRequests(spec, item) : [];
  if (!(spec && item && request)) throw new UsageError(`${method} asks nothing about item ${id} of ${task}.`);

  const messages = request.messages.map(({ role, content }) => ({ role, content }));
  const plan = request.plan?.filter(({ kind }) => kind === "forced" || kind === "generate") ?? [{ kind: "generate" }];
  const expected = expectedOf(spec, item);
  if (json) return printJson({ messages, expected, plan });
  const forced = plan.map((segment) => (segment.kind === "forced" ? segment.text : "…")).join("");
  const blocks = [
    ...messages,
    ...(forced === "…" ? [] : [{ role: "reply, of which the model writes each …", content: forced }]),
    { role: "expected", content: expected },
  ];
  await print(blocks.map(({ role, content }) => `── ${role} ──\n${content}`).join("\n\n"));
}
