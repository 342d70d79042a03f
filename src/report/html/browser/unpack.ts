import { byId } from "./dom.ts";

/** Reads the JSON that the page holds, deflated and in base64, in the element `id`. */
export async function unpack<T>(id: string): Promise<T> {
  const bytes = Uint8Array.from(atob(byId(id, HTMLScriptElement).text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}
