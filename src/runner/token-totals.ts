import type { EngineResult } from "../core/engine.ts";

/** Each is null once a server has left it out of a call: a partial sum would look like a true one. */
export type TokenTotals = Readonly<Record<"tokens_evaluated" | "tokens_reused" | "tokens_generated", number | null>>;

export const NO_TOKENS: TokenTotals = { tokens_evaluated: 0, tokens_reused: 0, tokens_generated: 0 };

export function withTokensOf(result: Omit<EngineResult, "windowFull">, totals: TokenTotals): TokenTotals {
  if (result.stop === "overflow") return totals;
  const add = (sum: number | null, count: number | null) => (sum === null || count === null ? null : sum + count);
  return {
    tokens_evaluated: add(totals.tokens_evaluated, result.evaluatedTokens),
    tokens_reused: add(totals.tokens_reused, result.reusedTokens),
    tokens_generated: add(totals.tokens_generated, result.outputTokens),
  };
}

export function describeTokens({ tokens_evaluated, tokens_reused, tokens_generated }: TokenTotals): string {
  const known = Object.entries({ evaluated: tokens_evaluated, reused: tokens_reused, generated: tokens_generated })
    .filter(([, count]) => count !== null)
    .map(([name, count]) => `${count?.toLocaleString("en-US")} ${name}`);
  return `Tokens: ${known.join(", ") || "the server did not count them"}.`;
}
