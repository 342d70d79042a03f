/** One item's interventions: the probes that measure them, and the rows that their results make. */
import type { Intervention, ItemKnockout, Probe, ProbeResult } from "../../core/attention.ts";
import { CotlabError } from "../../errors.ts";
import { fingerprint } from "../../hash.ts";
import type { StoredKnockout } from "../../store/knockouts.ts";
import { interventionFor, type Stretch, type Subject, stretchesOf } from "./interventions.ts";

export interface Planned {
  readonly name: string;
  readonly source: string;
  readonly scored: ItemKnockout["scored"];
  readonly stretches: readonly Stretch[];
  /** One for each stretch. */
  readonly interventions: readonly (Intervention | null)[];
}

/** Those of `names` that apply to some stretch of the reply. */
export function planKnockouts(
  names: readonly string[],
  subject: Subject,
  otherRationale: readonly string[] | null,
): Planned[] {
  if (names.length === 0) return [];
  const { scored, stretches } = stretchesOf(subject);
  const conversation = fingerprint(subject.request);
  return names.flatMap((name) => {
    const interventions = stretches.map((stretch) => interventionFor(name, subject, stretch, otherRationale));
    const source = fingerprint([conversation, stretches, interventions]);
    return interventions.some(Boolean) ? { name, source, scored, stretches, interventions } : [];
  });
}

const NOTHING: Intervention = { replace: [] };

export function probesFor(planned: readonly Planned[]): Probe[] | undefined {
  return planned[0]?.stretches.map((stretch, at) => ({
    ...stretch,
    interventions: planned.map(({ interventions }) => interventions[at] ?? NOTHING),
  }));
}

export function knockoutRows(
  planned: readonly Planned[],
  results: readonly ProbeResult[] | undefined,
): Omit<StoredKnockout, "cluster">[] {
  return planned.map(({ name, source, scored }, index) => {
    if (results === undefined) throw new CotlabError("This model's engine cannot hide a span. Use a GGUF.");
    const found = results.flatMap(({ logprob, scores }) => {
      const score = scores[index];
      return score ? { ...score, intact: logprob } : [];
    });
    const mean = (read: (score: (typeof found)[number]) => number | boolean | undefined): number =>
      found.reduce((sum, score) => sum + Number(read(score)), 0) / found.length;
    const controlled = found.every(({ control }) => control !== null);
    return {
      intervention: name,
      source,
      scored,
      stretches: found.length,
      logprob: mean(({ intact }) => intact),
      intervenedLogprob: mean(({ logprob }) => logprob),
      changed: mean(({ changed }) => changed),
      tokens: mean(({ tokens }) => tokens),
      distance: mean(({ distance }) => distance),
      controlLogprob: controlled ? mean(({ control }) => control?.logprob) : null,
      controlChanged: controlled ? mean(({ control }) => control?.changed) : null,
      controlDistance: controlled ? mean(({ control }) => control?.distance) : null,
    };
  });
}
