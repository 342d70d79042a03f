import { grouped } from "../figures/facets.ts";
import { withVariant } from "../figures/names.ts";
import type { Claim, Report } from "../types.ts";
import { counted } from "./browser/dom.ts";
import { html, type Markup } from "./markup.ts";
import { notesView } from "./tables.ts";

/** More than this are folded away, so that the page opens on something that can be taken in. */
const FINDINGS_SHOWN = 6;

function claimList(claims: readonly Claim[]): Markup {
  const rows = claims.map(
    ({ verdict, claim, paper, reason }) => html`<li><span class="badge ${verdict.replace(" ", "-")}">${verdict}</span>
<div><strong>${claim}</strong> <cite>${paper}</cite><p>${reason}</p></div></li>`,
  );
  return html`<ul class="claims">${rows}</ul>`;
}

function claimsView({ claims, sections }: Report): Markup | null {
  const section = sections.find(({ name }) => name === "claims");
  if (!section) return null;
  const views = [...grouped(claims, ({ model, variant }) => withVariant(model, variant))].map(
    ([subject, own], _, all) => {
      const tested = own.filter(({ verdict }) => verdict !== "not run");
      const untested = own.filter(({ verdict }) => verdict === "not run");
      return html`<div data-view="${subject}">${all.length > 1 && html`<h4>${subject}</h4>`}
${tested.length > 0 && claimList(tested)}
${untested.length > 0 && html`<details><summary>${counted(untested.length, "claim")} not run</summary>${claimList(untested)}</details>`}</div>`;
    },
  );
  return html`<h3 id="claims">${section.title}</h3>
<p class="summary">${section.summary}</p>
<div class="views">${views}</div>${notesView(section.notes)}`;
}

/** What the page opens on: the main results in sentences, and a verdict on each of the papers' claims. */
export function findingsSection(report: Report): Markup {
  const list = (findings: readonly string[]): Markup =>
    html`<ul class="findings">${findings.map((finding) => html`<li>${finding}</li>`)}</ul>`;
  // A finding that repeats a claim's reason is shown once, as the claim.
  const findings = report.findings.filter((finding) => !report.claims.some(({ reason }) => finding.endsWith(reason)));
  const more = findings.slice(FINDINGS_SHOWN);
  return html`<section id="findings" aria-labelledby="findings-heading">
<h2 id="findings-heading">Findings</h2>
${report.empty !== null && html`<p class="notice">${report.empty}</p>`}
${list(findings.slice(0, FINDINGS_SHOWN))}
${more.length > 0 && html`<details><summary>${more.length} more</summary>${list(more)}</details>`}
${claimsView(report)}
</section>\n`;
}
