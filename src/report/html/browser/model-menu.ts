import { element, fill } from "./dom.ts";

/** With more models than this, the page opens on the first. */
const MAX_SHOWN_TOGETHER = 2;

const MODEL_CHOSEN = "model-chosen";

/** Null stands for all models. The choice is kept in the address's query, which links within the page leave alone. */
export function chooseModel(model: string | null): void {
  dispatchEvent(new CustomEvent(MODEL_CHOSEN, { detail: model }));
  history.replaceState(null, "", `?${new URLSearchParams({ model: model ?? "" })}${location.hash}`);
}

export function onModelChosen(act: (model: string | null) => void): void {
  addEventListener(MODEL_CHOSEN, (event) => event instanceof CustomEvent && act(event.detail));
}

/** The model that the address names: null for all, and undefined where it does not say. */
export function addressedModel(): string | null | undefined {
  const model = new URLSearchParams(location.search).get("model");
  return model === null ? undefined : model || null;
}

/**
 * Gives each section that has figures, tables or verdicts for single models a menu. One choice holds for the whole
 * page, on screen only: a printout, like the page without scripts, has every model.
 */
export function startModelMenus(): void {
  const partsOf = (parent: ParentNode) => [...parent.querySelectorAll<HTMLElement>("[data-model]")];
  const models = [...new Set(partsOf(document).map(({ dataset }) => dataset.model ?? ""))];
  const addressed = addressedModel();
  const unknown = typeof addressed === "string" && !models.includes(addressed);
  if (unknown) {
    const notice = `The link names the model “${addressed}”, which has no figures or tables in this report.`;
    document.querySelector("header")?.append(element("p", { class: "notice" }, [notice]));
  }
  if (models.length < 2) return;
  const byDefault = models.length > MAX_SHOWN_TOGETHER ? (models[0] ?? null) : null;
  for (const section of document.querySelectorAll("section:has([data-model])")) {
    const parts = partsOf(section);
    const options = ["All models", ...models].map((name) => element("option", {}, [name]));
    const [select, lacking] = [element("select", {}, options), element("p", { class: "note lacking" })];
    const show = (model: string | null): void => {
      select.selectedIndex = model === null ? 0 : models.indexOf(model) + 1;
      const isOther = ({ dataset }: HTMLElement): boolean => select.selectedIndex > 0 && dataset.model !== model;
      for (const part of parts) part.classList.toggle("other-model", isOther(part));
      const others = [...new Set(parts.map(({ dataset }) => dataset.model))].join(", ");
      fill(lacking, [parts.every(isOther) && `Nothing here is about ${model} alone. There are results for ${others}.`]);
    };
    select.addEventListener("change", () => {
      const { top } = select.getBoundingClientRect();
      chooseModel(models[select.selectedIndex - 1] ?? null);
      // Sections higher up may have changed their height.
      scrollBy(0, select.getBoundingClientRect().top - top);
    });
    parts[0]?.before(element("label", { class: "model-menu" }, ["Model", select]), lacking);
    onModelChosen(show);
    show(addressed === undefined || unknown ? byDefault : addressed);
  }
}
