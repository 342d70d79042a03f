import type { Message } from "../../src/core/text.ts";

export const PEERS = ["llama-server", "lm-eval", "limit"] as const;
export type PeerName = (typeof PEERS)[number];

/** What every runner is given alike. */
export interface Machine {
  /** The GGUF file. */
  readonly weights: string;
  readonly threads: number;
  readonly gpu: string;
  /** The folder of the llama.cpp that cotlab runs. */
  readonly build: string;
  /** A folder for scratch files. */
  readonly folder: string;
  /** Ends whatever is running when the time is up. */
  readonly signal?: AbortSignal;
}

export interface Workload {
  readonly name: string;
  /** An item's prompts are adjacent, as a run asks for them. */
  readonly prompts: readonly (readonly Message[])[];
  readonly maxTokens: number;
  /** How many of the prompts lm-eval runs. */
  readonly slowSubset: number;
}

/** A workload as cotlab's first turn tokenised and answered it. */
export interface TokenisedWorkload extends Workload {
  readonly promptIds: readonly (readonly number[])[];
  /** For each prompt, its generated tokens, with the end of the turn. */
  readonly generated: readonly number[];
}

/** One turn over a whole workload, from the start of the process to the last reply. */
export interface Turn {
  readonly seconds: number;
  /** Prompt tokens that were computed. */
  readonly evaluated: number;
  readonly generated: number;
}

export interface Tuned {
  /** The setting in words. */
  readonly setting: string;
  run(): Promise<Turn>;
}

export interface Peer {
  /** Says so if it is not of the llama.cpp build that cotlab runs. A ratio against it then compares the builds too. */
  readonly warning?: string;
  /** Searches for its best setting on this workload. */
  tune(work: TokenisedWorkload): Promise<Tuned>;
}

/** Why a peer cannot run here, and what to do about it. */
export interface Missing {
  readonly missing: string;
}

/** Whether a workload's prompts are of thousands of tokens, not hundreds. The peers' best settings differ for those. */
export const isLong = ({ promptIds }: TokenisedWorkload): boolean => promptIds.flat().length / promptIds.length > 1000;

export const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);
