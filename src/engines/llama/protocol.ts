import type { AttentionRequest, AttentionSummary } from "../../core/attention.ts";
import type { Engine, EngineOptions, EngineRequest, EngineResult, PartialReply } from "../../core/engine.ts";
import type { Inspector } from "../../core/model.ts";
import type { Message } from "../../core/text.ts";
import { CallError, CotlabError, UsageError } from "../../errors.ts";
import type { Gpus, Runtime } from "./backend.ts";
import type { Build } from "./builds.ts";

export type Hardware = Gpus & Pick<Runtime, "cpuFeatures" | "withoutLibllama">;

export interface ModelSource {
  readonly build: Build;
  readonly path: string;
  /** In place of the file's own. */
  readonly chatTemplate?: string;
}

/** What the parent can ask of the engine's process. `open`, `inspect` or `hardware` comes first. */
export interface Calls {
  open(input: ModelSource & { options: EngineOptions }): ReturnType<Engine["describe"]>;
  inspect(input: ModelSource): NonNullable<Inspector["memory"]>;
  hardware(input: { build: Build }): Hardware;
  complete(input: EngineRequest): EngineResult;
  attend(input: AttentionRequest): AttentionSummary;
  countTokens(input: { messages: readonly Message[]; thinking: boolean; effort?: string }): number;
}

export type Call<Name extends keyof Calls = keyof Calls> = {
  [One in Name]: { readonly name: One; readonly input: Parameters<Calls[One]>[0] };
}[Name];

export type CallResult<Name extends keyof Calls = keyof Calls> = ReturnType<Calls[Name]>;

export type ToChild = Call & { readonly id: number };

export type ToParent =
  | { readonly type: "answer"; readonly id: number; readonly answer: CallResult }
  | { readonly type: "error"; readonly id: number; readonly name: string; readonly message: string }
  /** Whether llama.cpp is at work on the call, so that a crash now could be its doing. */
  | { readonly type: "active"; readonly id: number; readonly active: boolean }
  | { readonly type: "partial"; readonly id: number; readonly partial: PartialReply }
  | { readonly type: "processed"; readonly tokens: number }
  | { readonly type: "note"; readonly message: string };

const ERRORS: Readonly<Record<string, typeof CotlabError>> = { CallError, UsageError };

export const reviveError = (name: string, message: string): CotlabError => new (ERRORS[name] ?? CotlabError)(message);
