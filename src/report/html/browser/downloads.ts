import { paint } from "../../figures/theme.ts";
import { element } from "./dom.ts";

/** Long enough for any browser to have started the download. */
const KEEP_URL_MS = 60_000;

/** Each figure's button saves it as an SVG file in the light colours, which is what a paper needs. */
export function startDownloads(): void {
  for (const button of document.querySelectorAll<HTMLButtonElement>("button[data-file]")) {
    const svg = button.closest("figure")?.querySelector(".wide > svg");
    if (!svg) continue;
    button.addEventListener("click", () => {
      const file = new Blob([paint(new XMLSerializer().serializeToString(svg), "light")], { type: "image/svg+xml" });
      const href = URL.createObjectURL(file);
      element("a", { href, download: `${button.dataset.file}.svg` }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_URL_MS);
    });
    button.hidden = false;
  }
}
