import { byId } from "./dom.ts";

/** Reads the data that the page holds, deflated and in base64, in the element `id`. */
export function unpack(id: string): Response {
  const text = atob(byId(id, HTMLScriptElement).text);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}
