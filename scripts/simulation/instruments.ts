/** Simulated attention and knockouts, for the claims that rest on them. */

import { type ItemAttention, type ItemKnockout, meanShares, TOKEN_LABELS } from "../../src/core/attention.ts";

/** Draws from a standard normal distribution, with a correlation of 0.25 among the items of a cluster. */
export type Noise = () => number;

/** What is measured on one item. */
export type Instrument = (noise: Noise) => {
  readonly attention?: Omit<ItemAttention, "item" | "cluster">;
  readonly knockouts?: readonly Omit<ItemKnockout, "item" | "cluster">[];
};

/** The steps get `share` of the attention, moved by `logOdds`, and the problem gets the rest. */
function sharesAt(share: number, logOdds: number) {
  const steps = 1 / (1 + ((1 - share) / share) * Math.exp(-logOdds));
  return meanShares(TOKEN_LABELS.map((label) => (label === "steps" ? steps : label === "problem" ? 1 - steps : 0)));
}

/** The steps get about `share`, which is `beyond` more in log odds than distance predicts. `spread` is in log odds too. */
export const attends =
  (share: number, beyond: number, spread = 0.5): Instrument =>
  (noise) => {
    const byDistance = sharesAt(share, -beyond);
    const actions = { shares: sharesAt(share, spread * noise()), uniform: byDistance, byDistance };
    return { attention: { ...actions, actions, trace: "own", queries: "reply", promptTokens: 400, replyTokens: 900 } };
  };

/** Each intervention changes the log-probability by its mean, in nats, with a standard deviation of `spread`. */
export const knockedOut =
  (scored: ItemKnockout["scored"], spread: number, means: Readonly<Record<string, number>>): Instrument =>
  (noise) => ({
    knockouts: Object.entries(means).map(([intervention, mean]) => ({
      ...{ trace: "own", intervention, scored, stretches: 1, changed: 0, tokens: 50, distance: 50 },
      ...{ controlLogprob: null, controlChanged: null, controlDistance: null },
      logprob: -30,
      intervenedLogprob: -30 + mean + spread * noise(),
    })),
  });
