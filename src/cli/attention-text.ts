import { fixed, percent, signed } from "../analysis/numbers.ts";
import type { Measured } from "../store/attention-rows.ts";

const nats = signed(fixed(2));

/** One item's attention by span and its knockouts, as lines for `show`. */
export function describeMeasured({ attention, knockouts }: Measured): string[] {
  return attention.flatMap(({ trace, queries, shares, uniform }) => [
    `attention of the ${trace === "own" ? queries : "solver's reply"}, % (uniform):`,
    ...Object.entries(shares)
      .filter(([, share]) => share > 0)
      .map(([label, share]) => `  ${label.padEnd(15)} ${percent(share).padStart(5)} (${percent(uniform[label] ?? 0)})`),
    ...knockouts
      .filter((row) => row.trace === trace)
      .flatMap(({ intervention, scored, logprob, intervened_logprob, control_logprob }, at) => [
        ...(at === 0 ? [`change in the log-probability of the ${scored}, nats:`] : []),
        `  ${(intervention.includes(":") ? intervention : `hide ${intervention}`).padEnd(20)} ` +
          nats(intervened_logprob - logprob) +
          (control_logprob === null ? "" : ` (control ${nats(control_logprob - logprob)})`),
      ]),
  ]);
}
