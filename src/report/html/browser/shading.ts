import type { Shading } from "./data.ts";
import { type Child, disclosure, element, textBlock } from "./dom.ts";

/** A shade starts at each of these multiples of an even share. The scale is fixed, so two texts can be compared. */
const SHADE_STEPS = [0.25, 0.5, 1, 2, 4, 8];

/** A swatch for each shade, from the lightest. */
export function shadeKey(labels: readonly string[]): HTMLElement[] {
  return labels.map((label, at) => element("span", { class: `shade-${at + 1}` }, [label]));
}

function shadedTokens({ pieces, received }: Shading, start: number, end: number): HTMLElement {
  const tokens = pieces.slice(start, end).map((piece, offset) => {
    const share = received[start + offset] ?? 0;
    const times = share * pieces.length;
    const shade = SHADE_STEPS.filter((step) => times >= step).length;
    const title = `${(share * 100).toPrecision(2)}% of all attention, ${times.toFixed(2)} × an even share`;
    return element("span", { class: `shade-${shade}`, title }, [piece]);
  });
  return textBlock(tokens, "shaded");
}

function shadedText(shading: Shading, queries: string): Child[] {
  const caption = `What each token received from the ${queries}'s tokens, averaged over layers and heads.`;
  const { pieces, promptTokens, received } = shading;
  const key = shadeKey(SHADE_STEPS.map((step) => `${step}×`));
  const most = pieces
    .map((piece, at) => ({ piece, share: received[at] ?? 0 }))
    .sort((a, b) => b.share - a.share)
    .slice(0, 5)
    .map(({ piece, share }) => `${JSON.stringify(piece)} ${(share * 100).toFixed(1)}%`);
  return [
    element("p", { class: "note" }, [caption]),
    element("p", { class: "note shade-key" }, ["Times an even share, from ", ...key]),
    element("h5", {}, ["Prompt"]),
    shadedTokens(shading, 0, promptTokens),
    element("h5", {}, ["Reply"]),
    shadedTokens(shading, promptTokens, pieces.length),
    element("p", { class: "note" }, [`Most attended: ${most.join(", ")}.`]),
  ];
}

/** A prompt and its reply, with each token shaded by the attention that it received. */
export function shadingView(shading: Shading, queries: string, open: boolean): HTMLElement {
  const view = disclosure(
    shading.trace === "own" ? "Attention by token" : "Attention by token, over a solver's trace",
    () => shadedText(shading, queries),
  );
  view.toggleAttribute("open", open);
  return view;
}
