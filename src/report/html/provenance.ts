import { stringify } from "yaml";
import { firstOfEach } from "../../analysis/group.ts";
import { counted } from "../../analysis/numbers.ts";
import type { JsonObject } from "../../json.ts";
import { key, tableOf, text } from "../layout.ts";
import type { Run } from "../result.ts";
import type { Report } from "../types.ts";
import { html, type Markup } from "./markup.ts";
import type { Part } from "./sections.ts";
import { tableView } from "./tables.ts";

/** A job array makes thousands of runs that differ only in their shard. */
const MAX_RUNS_SHOWN = 200;

export function minuteOf(time: string): string {
  return `${time.slice(0, 16).replace("T", " ")} UTC`;
}

function factsView(title: string, facts: JsonObject): Markup {
  const yaml = stringify(facts, (_, value) => value ?? undefined, { aliasDuplicateObjects: false });
  return html`<div><h5>${title}</h5><pre class="text" tabindex="0">${yaml}</pre></div>`;
}

function runView({ started_at, finished_at, experiment, environment, summary }: Run, open: boolean): Markup {
  const what = [experiment.models, experiment.tasks]
    .map((names) => (Array.isArray(names) ? names.join(", ") : ""))
    .join(" on ");
  return html`<details class="run" ${open && "open"}><summary>${minuteOf(started_at)} · ${what}${finished_at === null && " · not finished"}</summary>
<div class="facts">${factsView("Asked for", experiment)}${factsView("Machine", environment)}
${summary && factsView("Work", summary)}</div></details>\n`;
}

export function provenancePart({ conditions, runs }: Report): Part {
  const models = firstOfEach(conditions, ({ model }) => model);
  const table = tableOf("", models, [
    key("Model", ({ model }) => model),
    text("Quantisation", ({ quant }) => quant ?? "unknown"),
    text("Backend", ({ backend }) => backend),
    text("Fingerprint", ({ modelFingerprint }) => modelFingerprint),
  ]);
  const shown = runs.slice(-MAX_RUNS_SHOWN);
  const partial = shown.length < runs.length && `; these are the last ${shown.length}, and the JSON report lists all`;
  const content = html`${tableView(table)}
<p class="summary">${counted(runs.length, "run")}${partial}.</p>
${shown.map((run) => runView(run, run === runs.at(-1)))}`;
  return { name: "runs", title: "How the run was made", content };
}
