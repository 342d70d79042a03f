const CONFIRMATION_MS = 2000;

/** Makes `button` copy the page's address, after `prepare` has brought that up to date. */
export function copiesLink(button: HTMLElement, prepare?: () => void): void {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    prepare?.();
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Copied";
      setTimeout(() => button.replaceChildren(label ?? ""), CONFIRMATION_MS);
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      prompt("Copy this link:", location.href);
    }
  });
  button.ariaLive = "polite";
  button.hidden = false;
}
