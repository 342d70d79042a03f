import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const CHROMIUM = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find(existsSync);

export function launchChromium() {
  const quiet = ["background-networking", "component-update", "sync", "quic", "gpu"].map((name) => `--disable-${name}`);
  return chromium.launch({ executablePath: CHROMIUM, args: [...quiet, "--no-first-run"] });
}

/** Opens a file, offline. `problems` gathers errors, policy violations, dialogs and requests for anything else. */
export async function openFile(browser, path, { hash = "", ...options } = {}) {
  const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 900 }, ...options });
  const url = pathToFileURL(path).href;
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(url) || problems.push(`request: ${request.url()}`));
  await page.goto(url + hash);
  return { page, problems };
}

/** Waits for the figures to fit themselves to the page. */
export function twoFrames(page) {
  return page.evaluate(async () => {
    for (let frames = 0; frames < 2; frames++) await new Promise(requestAnimationFrame);
  });
}

/** Text in the visible figures that leaves its figure or runs into other text, as the browser measures it. */
export function crampedText(page) {
  return page.evaluate(() => {
    const found = [];
    for (const svg of document.querySelectorAll(".figure svg")) {
      const frame = svg.getBoundingClientRect();
      if (frame.width === 0) continue;
      const texts = [...svg.querySelectorAll('text:not([opacity="0"])')].map((text) => [
        text.textContent,
        text.getBoundingClientRect(),
      ]);
      const where = svg.closest("figure").id;
      texts.forEach(([text, a], at) => {
        if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom) {
          found.push(`${where}: "${text}" is clipped`);
        }
        for (const [other, b] of texts.slice(at + 1)) {
          const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
          const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
          if (across > 0.5 && down > 3) found.push(`${where}: "${text}" overlaps "${other}"`);
        }
      });
    }
    return found;
  });
}
