import { percent } from "../../../analysis/numbers.ts";
import { type Choice, type PackedView, sharesByHead, sharesByToken, VIEW_ELEMENTS } from "./attention-rows.ts";
import { copiesLink } from "./copy-link.ts";
import { spanName } from "./data.ts";
import { byId, element, fill, numberTable } from "./dom.ts";
import { shadeKey } from "./shading.ts";
import { startThemeSwitch } from "./theme-switch.ts";
import { unpack } from "./unpack.ts";

/** A shade starts at each of these fractions of the largest share. */
const SHADE_STEPS = [0.01, 0.04, 0.1, 0.2, 0.4, 0.7];
const MOST_LISTED = 6;

const view: PackedView = {
  ...(await unpack(VIEW_ELEMENTS.shape).json()),
  keys: new Uint32Array(await unpack(VIEW_ELEMENTS.keys).arrayBuffer()),
  weights: new Uint16Array(await unpack(VIEW_ELEMENTS.weights).arrayBuffer()),
};
const { pieces, labels, promptTokens, firstQuery, queries, layers, heads } = view;
const part = (id: string): HTMLElement => byId(id, HTMLElement);
const menu = (id: string): HTMLSelectElement => byId(id, HTMLSelectElement);
const MENUS = ["token", "layer", "head", "span"];
const map = byId("map", HTMLCanvasElement);
const spans = [...new Set(labels)];
const tokens = pieces.map((piece) => element("span", { "data-break": piece.startsWith("\n") }, [piece]));
const largest = (values: Float64Array): number => values.reduce((a, b) => Math.max(a, b), 0);
let shares: Float64Array = new Float64Array();

function chosen(): Choice {
  const numberIn = (id: string): number | null => (menu(id).value === "all" ? null : Number(menu(id).value));
  return { token: Number(menu("token").value), layer: numberIn("layer"), head: numberIn("head") };
}

/** The first token often takes most of the attention, so it does not set the scale. */
function drawText({ token }: Choice): void {
  const steps = SHADE_STEPS.map((step) => step * (largest(shares.subarray(1)) || 1));
  tokens.forEach((span, at) => {
    const shade = steps.filter((step) => (shares[at] ?? 0) >= step).length;
    const name = `shade-${shade}${at === token ? " picked" : at > token ? " later" : ""}`;
    if (span.className !== name) span.className = name;
  });
  fill(part("key"), ["Share of attention, from ", ...shadeKey(steps.map((step) => `${(100 * step).toPrecision(2)}%`))]);
}

function drawTotals(): void {
  const totals = spans.map((span) => shares.reduce((sum, share, at) => sum + (labels[at] === span ? share : 0), 0));
  const rest = Math.max(0, 1 - totals.reduce((a, b) => a + b, 0));
  const rows = spans.map((span, at) => [spanName(span), percent(totals[at] ?? 0)]);
  fill(part("totals"), [
    numberTable(["Span", "Share %"], [...rows, ["smaller weights, not in this file", percent(rest)]]),
  ]);
  const most = [...shares.keys()].filter((at) => shares[at]).sort((a, b) => (shares[b] ?? 0) - (shares[a] ?? 0));
  const buttons = most.slice(0, MOST_LISTED).map((at) => {
    const button = element("button", { type: "button" }, [
      `${JSON.stringify(pieces[at])} ${percent(shares[at] ?? 0)}%`,
    ]);
    button.addEventListener("click", () => {
      tokens[at]?.scrollIntoView({ block: "center" });
      tokens[at]?.animate({ outline: ["4px solid", "0 solid"] }, 1500);
    });
    return button;
  });
  fill(part("most"), buttons);
}

function drawMap({ token, layer, head }: Choice): void {
  const values = sharesByHead(view, token, menu("span").value);
  const [top, side] = [largest(values), 12];
  [map.width, map.height] = [layers * side, heads * side];
  const context = map.getContext("2d");
  if (!context) return;
  values.forEach((value, at) => {
    context.fillStyle = `rgb(230 130 0 / ${value / (top || 1)})`;
    context.fillRect(Math.floor(at / heads) * side, (at % heads) * side, side, side);
  });
  [context.strokeStyle, context.lineWidth] = ["#2b8fd0", 2];
  context.strokeRect(
    (layer ?? 0) * side,
    (head ?? 0) * side,
    layer === null ? map.width : side,
    head === null ? map.height : side,
  );
  fill(part("map-key"), [
    `Layers run across and heads down, from 0. The strongest colour is ${percent(top)}%. Click to pick a head.`,
  ]);
}

function draw(): void {
  const choice = chosen();
  shares = sharesByToken(view, choice);
  drawText(choice);
  drawTotals();
  drawMap(choice);
  history.replaceState(null, "", `#${new URLSearchParams(MENUS.map((id) => [id, menu(id).value]))}`);
}

/** Sets menus and draws. Returns false, and changes nothing, if a menu lacks its value. */
function pick(values: Readonly<Record<string, string | number>>): boolean {
  const entries = Object.entries(values).map(([id, value]) => [id, String(value)] as const);
  const offered = entries.every(
    ([id, value]) => MENUS.includes(id) && [...menu(id).options].some((one) => one.value === value),
  );
  if (!offered) return false;
  for (const [id, value] of entries) menu(id).value = value;
  draw();
  return true;
}

function followAddress(): void {
  if (pick(Object.fromEntries(new URLSearchParams(location.hash.slice(1))))) return;
  document
    .querySelector("header")
    ?.append(element("p", { class: "notice" }, ["The link names a token, layer or head that this file lacks."]));
  draw();
}

function offer(id: string, choices: readonly (readonly [string | number, string])[]): void {
  fill(
    menu(id),
    choices.map(([value, label]) => element("option", { value }, [label])),
  );
  menu(id).addEventListener("change", draw);
}

const counting = (count: number) => Array.from({ length: count }, (_, at) => [at, String(at)] as const);
offer(
  "token",
  counting(queries).map(([at]) => [firstQuery + at, `${firstQuery + at} ${JSON.stringify(pieces[firstQuery + at])}`]),
);
offer("layer", [["all", "mean of all"], ...counting(layers)]);
offer("head", [["all", "mean of all"], ...counting(heads)]);
const lengthOf = (span: string): number => labels.filter((label) => label === span).length;
offer(
  "span",
  spans.toSorted((a, b) => lengthOf(b) - lengthOf(a)).map((span) => [span, spanName(span)]),
);
fill(part("prompt"), tokens.slice(0, promptTokens));
fill(part("reply"), tokens.slice(promptTokens));

tokens.forEach((span, at) => {
  if (at >= firstQuery && at < firstQuery + queries) {
    span.dataset.pickable = "";
    span.addEventListener("click", () => pick({ token: at }));
  }
  span.addEventListener("pointerenter", () => {
    span.title = `${percent(shares[at] ?? 0)}% · token ${at} · ${spanName(labels[at] ?? "")}`;
  });
});
map.addEventListener("click", ({ offsetX, offsetY }) =>
  pick({
    layer: Math.floor((offsetX / map.clientWidth) * layers),
    head: Math.floor((offsetY / map.clientHeight) * heads),
  }),
);
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.metaKey || event.target instanceof HTMLSelectElement) return;
  event.preventDefault();
  pick({ token: chosen().token + step });
  tokens[chosen().token]?.scrollIntoView({ block: "nearest" });
});
addEventListener("hashchange", followAddress);
startThemeSwitch();
copiesLink(part("copy-link"));
followAddress();
// The problem is at the prompt's end.
part("prompt").scrollTop = part("prompt").scrollHeight;
tokens[chosen().token]?.scrollIntoView({ block: "nearest" });
document.querySelector("main")?.setAttribute("aria-busy", "false");
