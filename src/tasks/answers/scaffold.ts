/** The text that a scaffold forces around the values that the model writes. */
export const openingKey = (key: string): string => `{\n  "${key}":`;
export const laterKey = (key: string): string => `,\n  "${key}":`;
export const OPEN_STRING = ' "';
export const CLOSE_OBJECT = '"\n}';

/**
 * The last value of a finished scaffold. It is found from the end, because the model may have written anything at all
 * into the rationale before it, and the scaffold exists so that this cannot cost it the answer.
 */
export function scaffoldedValue(text: string, key: string): { from: number; start: number; end: number } | null {
  if (!text.startsWith('{\n  "') || !text.endsWith(CLOSE_OBJECT)) return null;
  const lead = laterKey(key) + OPEN_STRING;
  const from = text.lastIndexOf(lead);
  const start = from + lead.length;
  const end = text.length - CLOSE_OBJECT.length;
  return from < 0 || start > end || /",?\n/.test(text.slice(start, end)) ? null : { from, start, end };
}
