import type { Claim } from "../../analysis/claims/definition.ts";
import { isDecided } from "../../analysis/claims/verdicts.ts";
import { distinct, groupBy } from "../../analysis/group.ts";
import { counted } from "../../analysis/numbers.ts";
import { sharedSettings, withVariant } from "../figures/names.ts";
import { linkOf } from "../links.ts";
import type { Report, Section } from "../types.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { MODEL_MENU, type Part } from "./sections.ts";
import { notesView } from "./tables.ts";

/** More than this are folded away, so that the section can be taken in at a glance. */
const FINDINGS_SHOWN = 4;

/** The page shows this section's results among the findings, and not as tables. */
export const holdsClaims = ({ lists }: Section): boolean => "claims" in lists;

const findingOf = ({ finding, variant, own_data }: Claim): string =>
  withVariant(finding, [variant, own_data && "on data that is not the paper's"].filter(Boolean).join(", "));

const decidedFirst = (claims: readonly Claim[]): Claim[] =>
  claims.toSorted((a, b) => Number(isDecided(b)) - Number(isDecided(a)));

function headline(claim: Claim): Markup {
  return html`<strong class="${claim.verdict}">${findingOf(claim)}</strong>`;
}

/** An inconclusive claim says why, and what to run. */
function claimView(claim: Claim): Markup {
  const { paper, verdict, reason, why, next, without_marks } = claim;
  const size = next?.items ? `, on ${counted(next.items, "item")}${claim.tasks.length > 1 ? " of each task" : ""}` : "";
  const evidence =
    why && reason.startsWith(why) ? html`<span class="why">${why}</span>${reason.slice(why.length)}` : reason;
  const link = linkOf(claim);
  return html`<li>${headline(claim)}<p>${evidence} ${link && html`<a href="${link}">Read the replies</a>`}</p>
${next && html`<p class="next">To decide it${size}: <code>${next.command}</code></p>`}
<p class="note"><cite>${paper}</cite> claims “${claim.claim}”: <span class="badge ${verdict}">${verdict}</span>
${without_marks && `Without the marks that were made by hand: ${without_marks}.`}</p></li>`;
}

/** For each claim that some model decided: what was found for which of the report's models. Every model is named. */
function tallyView(claims: readonly Claim[], models: readonly string[]): Markup {
  const row = (finding: Content, own: readonly string[]): Markup =>
    html`<p>${finding}<span>${own.length} of ${counted(models.length, "model")}: ${own.join(", ")}</span></p>`;
  const modelsOf = (own: readonly Claim[]): string[] => distinct(own.map(({ model }) => model));
  const items = groupBy(claims, ({ id, variant, own_data }) => [id, variant, own_data])
    .filter((tested) => tested.some(isDecided))
    .map((tested) => {
      const found = groupBy(decidedFirst(tested), findingOf).map((own) => row(headline(own[0]), modelsOf(own)));
      const untested = models.filter((model) => !modelsOf(tested).includes(model));
      return html`<li>${found}${untested.length > 0 && row("Not run", untested)}</li>`;
    });
  return html`<ul class="claims tally">${items}</ul>`;
}

function claimsView(
  { name, title, summary, notes }: Section,
  claims: readonly Claim[],
  models: readonly string[],
): Markup {
  const lists = models.flatMap((model) => {
    const own = decidedFirst(claims.filter((claim) => claim.model === model));
    return own.length > 0
      ? html`<div data-model="${model}"><h4>${model}</h4><ul class="claims">${own.map(claimView)}</ul></div>`
      : [];
  });
  return html`<h3 id="${name}">${title}</h3><p class="summary">${summary}</p>
${models.length > 1 && tallyView(claims, models)}${lists.length > 0 && MODEL_MENU}${lists}${notesView(notes)}`;
}

function findingList(findings: readonly string[]): Markup {
  return html`<ul class="findings">${findings.map((finding) => html`<li>${finding}</li>`)}</ul>`;
}

/** The main results in sentences, and what was found about each of the papers' claims that was tested. */
export function findingsPart(report: Report, models: readonly string[]): Part {
  const claims = sharedSettings(report.claims.filter(({ verdict }) => verdict !== "not run")).rest;
  const section = report.sections.find(holdsClaims);
  // A finding that repeats a claim's reason is shown once, as the claim.
  const unclaimed = report.findings.filter((finding) => !claims.some(({ reason }) => finding.endsWith(reason)));
  // Each starts with its model's name, but for the warnings, which thus come first.
  const rank = (finding: string): number =>
    models.findIndex((model) => [":", " ("].some((next) => finding.startsWith(model + next)));
  const findings = unclaimed.toSorted((a, b) => rank(a) - rank(b));
  const more = findings.slice(FINDINGS_SHOWN);
  const content = html`${report.empty !== null && html`<p class="notice">${report.empty}</p>`}
${findingList(findings.slice(0, FINDINGS_SHOWN))}
${more.length > 0 && html`<details><summary>${more.length} more</summary>${findingList(more)}</details>`}
${section && claimsView(section, claims, models)}`;
  return { name: "findings", title: "Findings", content };
}
