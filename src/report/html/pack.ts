import { deflateSync } from "node:zlib";
import { html, type Markup, trusted } from "./markup.ts";

/** An inert element that holds `data` for the page's `unpack`. Base64 has no character that could end the element. */
export function pack(id: string, data: string | Uint16Array | Uint32Array): Markup {
  return html`<script type="text/plain" id="${id}">${trusted(deflateSync(data).toString("base64"))}</script>\n`;
}
