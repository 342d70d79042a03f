import { deflateSync } from "node:zlib";
import { html, type Markup, trusted } from "./markup.ts";

/** An inert element that holds `json` for the page's `unpack`. Base64 has no character that could end the element. */
export function pack(id: string, json: string): Markup {
  return html`<script type="text/plain" id="${id}">${trusted(deflateSync(json).toString("base64"))}</script>\n`;
}
