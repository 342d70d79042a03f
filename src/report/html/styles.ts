import { COLOURS, type Theme } from "../figures/theme.ts";

/** Beside the figures' colours. `good` and `bad` are blue and orange, and always come with a word. */
const PAGE_COLOURS: Readonly<Record<Theme, Readonly<Record<string, string>>>> = {
  light: {
    wash: "#f5f7f9",
    link: "#00609a",
    good: "#00568a",
    "good-wash": "#e0eff9",
    bad: "#993d00",
    "bad-wash": "#fdebdc",
    shade: "240 160 0",
  },
  dark: {
    wash: "#1c222a",
    link: "#7cc4ee",
    good: "#9ad3f5",
    "good-wash": "#16344a",
    bad: "#f7bd84",
    "bad-wash": "#442a12",
    shade: "175 95 0",
  },
};

function variables(theme: Theme): string {
  const colours = Object.entries({ ...COLOURS[theme], ...PAGE_COLOURS[theme] });
  return `color-scheme: ${theme}; ${colours.map(([name, value]) => `--${name}: ${value};`).join(" ")}`;
}

const THEMES = `
:root { ${variables("light")} }
@media screen { :root[data-theme="dark"] { ${variables("dark")} } }
@media screen and (prefers-color-scheme: dark) { :root:not([data-theme="light"]) { ${variables("dark")} } }
`;

const PAGE = `
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0 auto; max-width: 1260px; padding: 0 32px; display: grid; grid-template-columns: 190px minmax(0, 1fr);
  gap: 48px; background: var(--paper); color: var(--ink); overflow-wrap: break-word;
  font: 15px/1.55 system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; }
main { padding: 52px 0 40px; }
h1, h2, .findings { font-family: Charter, "Bitstream Charter", "Iowan Old Style", Cambria, Georgia, "Liberation Serif", serif; }
h1 { margin: 0 0 8px; font-size: 2.15rem; line-height: 1.15; font-weight: 600; letter-spacing: -0.01em; }
h2 { margin: 0 0 10px; font-size: 1.55rem; line-height: 1.2; font-weight: 600; outline: none; }
h3 { margin: 30px 0 8px; font-size: 1rem; }
h4 { margin: 0; font-size: 1rem; }
h5 { margin: 14px 0 4px; color: var(--muted); font-size: 0.7rem; letter-spacing: 0.07em; text-transform: uppercase; }
p { margin: 0 0 10px; max-width: 46rem; }
section { margin-top: 48px; padding-top: 28px; border-top: 1px solid var(--rule); }
header + section { margin-top: 26px; }
footer { margin-top: 56px; }
a { color: var(--link); }
code, pre, .plan { font: 0.8rem/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace; }
button, select, #paste-link { max-width: 100%; padding: 5px 10px; border: 1px solid var(--rule); border-radius: 6px;
  background: var(--wash); color: inherit; font: inherit; font-size: 0.85rem; cursor: pointer; }
button:hover, select:hover { border-color: var(--muted); }
button[aria-disabled="true"] { opacity: 0.45; cursor: default; }
:focus-visible:not(h2), .filters :focus-visible + span { outline: 2px solid var(--link); outline-offset: 2px; }
summary { padding: 4px 0; color: var(--link); font-size: 0.88rem; cursor: pointer; }
.byline, .summary, .note, footer, figcaption, cite { color: var(--muted); }
.note, footer, figcaption, cite { font-size: 0.83rem; }
.note { margin: 4px 0; }
.scroll + .note { margin-top: 8px; }
.notice { max-width: 46rem; margin: 14px 0; padding: 10px 14px; border-left: 3px solid var(--series-1);
  background: var(--wash); font-size: 0.9rem; }
p.notice { white-space: pre-line; }
.skip { position: absolute; left: -999px; }
.skip:focus { left: 8px; top: 8px; padding: 6px 10px; background: var(--paper); }
nav { position: sticky; top: 0; align-self: start; max-height: 100vh; overflow-y: auto; padding: 62px 4px 20px; font-size: 0.86rem; }
nav ul { margin: 0 0 18px; padding: 0; list-style: none; }
nav a { display: block; padding: 5px 0; color: var(--muted); line-height: 1.3; text-decoration: none; }
nav a:hover { color: var(--link); }
.brand { font-weight: 700; }
#paste-link { width: 9em; background: none; cursor: text; }
#links { display: contents; }
.buttons { display: flex; flex-wrap: wrap; gap: 6px; }
`;

const RESULTS = `
.findings { margin: 0; padding-left: 1.1em; max-width: 46rem; font-size: 1.14rem; line-height: 1.45; }
.findings li { margin: 0 0 9px; }
.findings li::marker { color: var(--muted); }
.claims { margin: 6px 0; padding: 0; max-width: 52rem; list-style: none; }
.claims li { padding: 10px 0; border-top: 1px solid var(--rule); }
.claims p:not(.note) { margin: 2px 0 0; font-size: 0.9rem; }
.claims strong.inconclusive { font-weight: 400; }
.claims.tally { margin-bottom: 22px; }
.claims.tally p { display: flex; gap: 16px; justify-content: space-between; max-width: none; }
.tally span { flex: 0 0 45%; color: var(--muted); }
.why { font-weight: 600; }
.next code { display: block; margin: 4px 0; padding: 6px 10px; border-radius: 6px; background: var(--wash); user-select: all; }
.terms { margin-bottom: 10px; }
dfn { color: var(--ink); font-style: normal; }
.figure a:hover text { text-decoration: underline; }
.badge { padding: 1px 9px; border-radius: 99px; background: var(--wash); box-shadow: inset 0 0 0 1px var(--rule);
  color: var(--muted); font-size: 0.78rem; font-weight: 600; white-space: nowrap; }
.badge.holds, .badge.correct { background: var(--good-wash); color: var(--good); box-shadow: none; }
.badge.reversed, .badge.wrong, .badge.error { background: var(--bad-wash); color: var(--bad); box-shadow: none; }
figure { margin: 0; }
.figure { margin: 16px 0 28px; max-width: 860px; }
.figure svg { display: block; max-width: 100%; height: auto; zoom: 1.12; }
.figure figcaption { display: flex; gap: 20px; justify-content: space-between; align-items: start; margin-top: 6px; }
.figure figcaption strong { color: var(--ink); }
.figure button { flex: none; padding: 2px 9px; font-size: 0.78rem; }
.model-menu label { display: flex; gap: 10px; align-items: center; margin: 20px 0 8px; color: var(--muted); font-size: 0.83rem; white-space: nowrap; }
.model-menu select { min-width: 0; color: var(--ink); }
@media screen { .other-model { display: none; } }
.table { margin: 14px 0; }
.scroll { width: fit-content; max-width: 100%; max-height: 78vh; overflow: auto; border-block: 1px solid var(--muted); }
table { border-collapse: separate; border-spacing: 0; font-size: 0.83rem; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 9px; text-align: left; vertical-align: baseline; font-weight: 400; }
thead th { position: sticky; top: 0; background: var(--paper); border-bottom: 1px solid var(--muted); font-weight: 600;
  vertical-align: bottom; line-height: 1.25; padding-block: 7px; }
tbody tr:nth-child(even) { background: var(--wash); }
tbody th { white-space: nowrap; }
.number { text-align: right; }
td.number { white-space: nowrap; }
table a { color: inherit; text-decoration: underline dotted var(--link); text-underline-offset: 3px; }
table a:hover { color: var(--link); text-decoration-style: solid; }
.facts { display: grid; grid-template-columns: repeat(auto-fit, minmax(250px, 1fr)); gap: 0 16px; margin-bottom: 16px; }
dl { display: grid; grid-template-columns: fit-content(55%) minmax(0, 1fr); gap: 0 12px; margin: 0; }
dt { color: var(--muted); }
dd { margin: 0; }
`;

const ITEMS = `
#items { min-height: 90vh; }
.menus { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin: 16px 0 12px; }
.menus label { display: grid; grid-template-columns: minmax(0, 1fr); gap: 2px; font-size: 0.8rem; font-weight: 600; }
.menus select { font-weight: 400; }
.filters, .stepper { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; }
.filters label { position: relative; max-width: 100%; }
.filters input { position: absolute; inset: 0; width: 100%; height: 100%; margin: 0; opacity: 0; cursor: pointer; }
.filters span { display: block; padding: 3px 12px; border: 1px solid var(--rule); border-radius: 15px; font-size: 0.85rem; }
.filters b { margin-left: 3px; }
.filters :checked + span { background: var(--ink); border-color: var(--ink); color: var(--paper); }
.stepper { margin-top: 12px; }
.stepper label span { position: absolute; left: -999px; }
.check { margin-left: auto; font-size: 0.85rem; }
#items-view h3 { margin: 20px 0 0; }
.attempts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(330px, 100%), 1fr)); gap: 16px; margin-top: 18px; }
.attempt { min-width: 0; padding: 14px 16px; border: 1px solid var(--rule); border-radius: 8px; }
.attempt header { display: flex; gap: 10px; justify-content: space-between; align-items: baseline; }
.attempt h4 { min-width: 0; }
.attempt details details { margin-left: 12px; }
pre.text, .plan { margin: 0 0 6px; padding: 8px 10px; max-height: 26rem; overflow: auto; border-radius: 6px;
  background: var(--wash); white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: isolate; }
pre.short { max-height: 11rem; }
.plan { padding-left: 3.2em; }
.failing { padding: 2px 6px; border-radius: 4px; background: var(--bad-wash); color: var(--bad); }
.failing strong { display: block; }
p.failing { font-size: 0.85rem; }
.unreached { color: var(--muted); font-style: italic; }
.grids { display: flex; flex-wrap: wrap; gap: 14px 36px; }
.grid-pair { display: flex; flex-wrap: wrap; gap: 10px; max-width: 100%; align-items: start; }
.grid-pair > span { align-self: center; color: var(--muted); }
.grid { max-width: 100%; }
.grid figcaption { font-size: 0.75rem; }
.grid svg { display: block; max-width: 100%; font-size: 12px; text-anchor: middle; }
.grid rect { stroke: #555; stroke-width: 1; }
.grid circle { fill: none; stroke-width: 2; }
.totals { margin: 8px 0 12px; }
.totals thead th { position: static; }
.totals th { white-space: normal; }
.shade-key span { display: inline-block; padding: 1px 7px; color: var(--ink); }
${[0.1, 0.22, 0.38, 0.56, 0.78, 1].map((alpha, at) => `.shade-${at + 1} { background: rgb(var(--shade) / ${alpha}); }`).join("\n")}
`;

const SMALL_AND_PRINT = `
@media (max-width: 1000px) {
  body { display: block; padding: 0 16px; }
  main { padding-top: 24px; }
  nav { position: static; display: grid; grid-template-columns: auto minmax(0, 1fr); align-items: center; padding: 12px 0 0; overflow: visible; }
  nav .buttons { justify-content: end; }
  nav ul { display: flex; gap: 16px; grid-area: 2 / 1 / 3 / 3; margin: 4px 0 0; overflow-x: auto; white-space: nowrap; }
  .brand { margin: 0; }
}
@media screen and (max-width: 640px) {
  h1 { font-size: 1.65rem; }
  .figure figcaption { flex-direction: column; gap: 6px; }
  .scroll { width: auto; }
  .scroll :is(table, tbody) { display: block; }
  .scroll thead, .scroll :is(th, td):empty { display: none; }
  .scroll tr { display: flex; flex-wrap: wrap; gap: 2px 14px; padding: 8px; }
  .scroll :is(th, td) { max-width: 100%; padding: 0; text-align: left; white-space: normal; }
  .scroll th { order: -2; font-weight: 600; }
  .scroll tr::before { content: ""; order: -1; width: 100%; }
  .scroll td::before { content: attr(data-header); display: block; color: var(--muted); font-size: 0.7rem; }
}
@media print {
  body { display: block; padding: 0; font-size: 10pt; }
  main { padding: 0; }
  nav, button, .model-menu, #items, #findings summary { display: none !important; }
  #findings details::details-content { content-visibility: visible; }
  .figure svg { zoom: 0.85; max-height: 100vh; }
  .scroll, pre.text { max-height: none; overflow: visible; }
  table { font-size: 7pt; }
  th, td, tbody th, td.number { padding: 2px 4px; white-space: normal; }
  thead th { position: static; }
  table a { text-decoration: none; }
  figure, .table, tr, .claims li, .summary, .terms { break-inside: avoid; }
  h2, h3, h4, h5, .summary, .terms, .figure svg { break-after: avoid; }
}
`;

const ATTENTION = `
body { grid-template-columns: 330px minmax(0, 1fr); gap: 0 36px; }
header { grid-column: 1 / -1; padding-top: 24px; }
h1 { font-size: 1.5rem; }
main { padding-top: 12px; }
aside { padding-bottom: 24px; }
aside .menus { grid-template-columns: 1fr 1fr; }
aside .buttons { margin-bottom: 20px; }
aside table { width: 100%; }
#map { display: block; width: 100%; height: 200px; outline: 1px solid var(--rule); cursor: pointer; fill: #e68200; }
#map .chosen { fill: none; stroke: #2b8fd0; stroke-width: 2; vector-effect: non-scaling-stroke; }
#reply { max-height: 25vh; }
#prompt { max-height: 60vh; }
[data-break]::before { content: "↵"; color: var(--faint); }
[data-pickable] { cursor: pointer; }
[data-pickable]:hover, .picked { outline: 2px solid var(--link); }
.later { color: var(--muted); }
@media (max-width: 800px) { body { display: flex; flex-direction: column; padding: 0 16px; } aside { order: 1; } main { padding-bottom: 0; } }
`;

export const ATTENTION_STYLES = THEMES + PAGE + RESULTS + ITEMS + ATTENTION;
export const REPORT_STYLES = THEMES + PAGE + RESULTS + ITEMS + SMALL_AND_PRINT;
