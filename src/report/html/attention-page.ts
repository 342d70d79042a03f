import type { AttentionView } from "../../core/attention.ts";
import { VIEW_ELEMENTS, WHOLE_WEIGHT } from "./browser/attention-rows.ts";
import { htmlDocument } from "./document.ts";
import { html, type Markup } from "./markup.ts";
import { pack } from "./pack.ts";
import { ATTENTION_STYLES } from "./styles.ts";

const menu = (id: string, label: string): Markup => html`<label>${label}<select id="${id}"></select></label>`;

/** One item's attention as a page that works offline: pick a token, a layer and a head, and see the text shaded. */
export function attentionPage({ keys, weights, ...shape }: AttentionView): string {
  const rounded = Uint16Array.from(weights, (weight) => Math.round(Math.min(1, weight) * WHOLE_WEIGHT));
  const body = html`<header><h1>${shape.title}</h1>
<p class="summary">Pick a token of the reply, by a click or the arrow keys. The text is shaded by the attention that it
paid while the model chose the token after it. The file holds the ${shape.top} largest weights of each head, so totals are
lower bounds.</p>
<noscript><p class="notice">This page needs JavaScript.</p></noscript></header>
<aside>
<div class="menus">${menu("token", "Token")}${menu("layer", "Layer")}${menu("head", "Head")}${menu("span", "Map of heads for")}</div>
<canvas id="map" role="img" aria-label="Each head's share for the chosen span, by layer and head"></canvas>
<p id="map-key" class="note"></p>
<div id="totals"></div>
<h5>Most attended</h5><div id="most" class="buttons"></div>
<div class="buttons"><button type="button" id="copy-link" hidden>Copy link</button>
<button type="button" id="theme" hidden></button></div>
</aside>
<main aria-busy="true">
<p id="key" class="note shade-key"></p>
<h5>Reply</h5><pre id="reply" class="text" tabindex="0"></pre>
<h5>Prompt</h5><pre id="prompt" class="text" tabindex="0"></pre>
</main>
${pack(VIEW_ELEMENTS.shape, JSON.stringify(shape))}${pack(VIEW_ELEMENTS.keys, keys)}${pack(VIEW_ELEMENTS.weights, rounded)}`;
  return htmlDocument(shape.title, "attention-page", ATTENTION_STYLES, body);
}
