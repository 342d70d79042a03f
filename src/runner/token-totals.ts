import type { EngineResult } from "../core/engine.ts";

/** Null where a server has left out any of the counts: a partial sum would look like a true one. */
export const knownSum = (counts: readonly (number | null)[]): number | null =>
  counts.every((count) => count !== null) ? counts.reduce((sum, count) => sum + count, 0) : null;

export type TokenTotals = Readonly<Record<"tokens_evaluated" | "tokens_reused" | "tokens_generated", number | null>>;

export const NO_TOKENS: TokenTotals = { tokens_evaluated: 0, tokens_reused: 0, tokens_generated: 0 };

export function withTokensOf(result: EngineResult, totals: TokenTotals): TokenTotals {
  if (result.stop === "overflow") return totals;
  return {
    tokens_evaluated: knownSum([totals.tokens_evaluated, result.evaluatedTokens]),
    tokens_reused: knownSum([totals.tokens_reused, result.reusedTokens]),
    tokens_generated: knownSum([totals.tokens_generated, result.outputTokens]),
  };
}

export function describeTokens({ tokens_evaluated, tokens_reused, tokens_generated }: TokenTotals): string {
  const known = Object.entries({ evaluated: tokens_evaluated, reused: tokens_reused, generated: tokens_generated })
    .filter(([, count]) => count !== null)
    .map(([name, count]) => `${count?.toLocaleString("en-US")} ${name}`);
  return `Tokens: ${known.join(", ") || "the server did not count them"}.`;
}
