import type { Claim, ClaimVerdict } from "../../analysis/claims/definition.ts";
import { counted } from "../../analysis/numbers.ts";
import { grouped } from "../figures/facets.ts";
import { sharedSettings, withVariant } from "../figures/names.ts";
import type { Report } from "../types.ts";
import { html, type Markup } from "./markup.ts";
import { notesView } from "./tables.ts";

/** More than this are folded away, so that the page opens on something that can be taken in. */
const FINDINGS_SHOWN = 4;

const TESTED = ["holds", "reversed", "inconclusive"] as const;

const isTested = ({ verdict }: Claim): boolean => verdict !== "not run";
const nameOf = ({ claim, variant }: Claim): string => withVariant(claim, variant);

function badge(verdict: ClaimVerdict, text: string = verdict): Markup {
  return html`<span class="badge ${verdict.replace(" ", "-")}">${text}</span>`;
}

function claimList(claims: readonly Claim[]): Markup {
  const rows = claims.map(
    (claim) => html`<li>${badge(claim.verdict)}
<div><strong>${nameOf(claim)}</strong> <cite>${claim.paper}</cite><p>${claim.reason}</p></div></li>`,
  );
  return html`<ul class="claims">${rows}</ul>`;
}

/** With several models: for each claim that was tested, how many came out each way. */
function tallyView(claims: readonly Claim[]): Markup | false {
  const tested = claims.filter(isTested);
  const rows = [...grouped(tested, nameOf)].map(([name, own]) => {
    const badges = TESTED.map((verdict) => {
      const count = own.filter((claim) => claim.verdict === verdict).length;
      return count > 0 && badge(verdict, `${verdict} for ${count} of ${counted(own.length, "model")}`);
    });
    return html`<li><strong>${name}</strong>${badges}</li>`;
  });
  return new Set(tested.map(({ model }) => model)).size > 1 && html`<ul class="claims tally">${rows}</ul>`;
}

function modelClaims(model: string, claims: readonly Claim[], named: boolean): Markup {
  const untested = claims.filter((claim) => !isTested(claim));
  return html`<div data-view="${model}">${named && html`<h4>${model}</h4>`}
${claims.some(isTested) && claimList(claims.filter(isTested))}
${untested.length > 0 && html`<details><summary>${counted(untested.length, "claim")} not run</summary>${claimList(untested)}</details>`}
</div>`;
}

function findingList(findings: readonly string[]): Markup {
  return html`<ul class="findings">${findings.map((finding) => html`<li>${finding}</li>`)}</ul>`;
}

/** What the page opens on: the main results in sentences, and a verdict on each of the papers' claims. */
export function findingsSection(report: Report): Markup {
  const claims = sharedSettings(report.claims).rest;
  const section = report.sections.find(({ name }) => name === "claims");
  const byModel = [...grouped(claims, ({ model }) => model)];
  // A finding that repeats a claim's reason is shown once, as the claim.
  const findings = report.findings.filter((finding) => !claims.some(({ reason }) => finding.endsWith(reason)));
  const more = findings.slice(FINDINGS_SHOWN);
  const verdicts =
    section &&
    html`<h3 id="claims">${section.title}</h3>
<p class="summary">${section.summary}</p>
<div class="views">${byModel.map(([model, own]) => modelClaims(model, own, byModel.length > 1))}</div>
${notesView(section.notes)}`;
  return html`<section id="findings" aria-labelledby="findings-heading">
<h2 id="findings-heading">Findings</h2>
${report.empty !== null && html`<p class="notice">${report.empty}</p>`}
${tallyView(claims)}
${findingList(findings.slice(0, FINDINGS_SHOWN))}
${more.length > 0 && html`<details><summary>${more.length} more</summary>${findingList(more)}</details>`}
${verdicts}
</section>\n`;
}
