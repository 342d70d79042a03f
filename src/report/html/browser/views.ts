import { element } from "./dom.ts";

/**
 * Where a figure or a list comes once for each model, a menu shows one at a time, and a choice carries over to every
 * menu that offers it. Without scripts, all show.
 */
export function startViews(): void {
  const choosers: ((name: string) => void)[] = [];
  for (const group of document.querySelectorAll(".views")) {
    const views = [...group.querySelectorAll<HTMLElement>(":scope > [data-view]")];
    if (views.length < 2) continue;
    const names = views.map((view) => view.dataset.view ?? "");
    const select = element(
      "select",
      {},
      names.map((name) => element("option", { value: name }, [name])),
    );
    const choose = (name: string): void => {
      if (!names.includes(name)) return;
      select.value = name;
      for (const [at, view] of views.entries()) view.hidden = names[at] !== name;
    };
    choosers.push(choose);
    select.addEventListener("change", () => {
      const { top } = select.getBoundingClientRect();
      for (const each of choosers) each(select.value);
      // Figures higher up may have changed their height.
      scrollBy(0, select.getBoundingClientRect().top - top);
    });
    group.prepend(element("label", { class: "view-menu" }, ["Model", select]));
    choose(select.value);
  }
}
