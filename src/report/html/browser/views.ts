import { element } from "./dom.ts";

/** Where a figure or a list comes once for each model, a menu shows one at a time. Without scripts, all show. */
export function startViews(): void {
  for (const group of document.querySelectorAll(".views")) {
    const views = [...group.querySelectorAll<HTMLElement>(":scope > [data-view]")];
    if (views.length < 2) continue;
    const options = views.map((view) => element("option", {}, [view.dataset.view]));
    const select = element("select", {}, options);
    const show = (): void => {
      for (const [at, view] of views.entries()) view.hidden = at !== select.selectedIndex;
    };
    select.addEventListener("change", show);
    group.prepend(element("label", { class: "view-menu" }, [`Show one of ${views.length}`, select]));
    show();
  }
}
