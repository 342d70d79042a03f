/** A method that restates states and one that does not. The first two pairs differ in nothing else. */
export const RESTATING_PAIRS = [
  ["aot-m", "aot"],
  ["aot-plus", "aot-r"],
  ["aot-plus", "aot"],
] as const;
