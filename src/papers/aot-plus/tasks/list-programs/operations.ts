/** The operations from which worked examples build their hypotheses about a list function. */

export type List = readonly number[];

/** What an operation does to a list, and so what difference between two lists calls for it. */
export const EFFECTS = ["remove", "add", "reorder", "change"] as const;
export type Effect = (typeof EFFECTS)[number];

export interface ListOperation {
  readonly effect: Effect;
  readonly words: string;
  /** A Python expression in `xs`. Like `run`, it is defined for every list. */
  readonly python: string;
  run(xs: List): List;
}

type Row = readonly [words: string, python: string, run: (xs: List) => List];

const upTo = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, at) => first + at);
const elements = (count: number) => (count === 1 ? "element" : `${count} elements`);
const sum = (xs: List) => xs.reduce((total, x) => total + x, 0);
const rising = (xs: List) => xs.toSorted((a, b) => a - b);

const REMOVE: Row[] = [
  ...upTo(1, 4).flatMap((n): Row[] => [
    [`keep the first ${elements(n)}`, `xs[:${n}]`, (xs) => xs.slice(0, n)],
    [`keep the last ${elements(n)}`, `xs[-${n}:]`, (xs) => xs.slice(-n)],
    [`drop the first ${elements(n)}`, `xs[${n}:]`, (xs) => xs.slice(n)],
    [`drop the last ${elements(n)}`, `xs[:-${n}]`, (xs) => xs.slice(0, -n)],
  ]),
  ...upTo(2, 3).map((n): Row => [`drop element ${n}`, `xs[:${n - 1}] + xs[${n}:]`, (xs) => xs.toSpliced(n - 1, 1)]),
  ["keep elements 1, 3, 5 and so on", "xs[::2]", (xs) => xs.filter((_, at) => at % 2 === 0)],
  ["keep elements 2, 4, 6 and so on", "xs[1::2]", (xs) => xs.filter((_, at) => at % 2 === 1)],
  ["keep the even numbers", "[x for x in xs if x % 2 == 0]", (xs) => xs.filter((x) => x % 2 === 0)],
  ["keep the odd numbers", "[x for x in xs if x % 2 == 1]", (xs) => xs.filter((x) => x % 2 !== 0)],
  ["drop repeated numbers", "list(dict.fromkeys(xs))", (xs) => [...new Set(xs)]],
  ["keep the largest number", "sorted(xs)[-1:]", (xs) => rising(xs).slice(-1)],
  ["keep the smallest number", "sorted(xs)[:1]", (xs) => rising(xs).slice(0, 1)],
  ["replace the list by its sum", "[sum(xs)]", (xs) => [sum(xs)]],
  ["replace the list by its length", "[len(xs)]", (xs) => [xs.length]],
];

const ADD: Row[] = [
  ...upTo(0, 9).flatMap((n): Row[] => [
    [`put ${n} at the end`, `xs + [${n}]`, (xs) => [...xs, n]],
    [`put ${n} at the front`, `[${n}] + xs`, (xs) => [n, ...xs]],
  ]),
  ["write the list twice", "xs + xs", (xs) => [...xs, ...xs]],
  ["write each element twice", "[x for x in xs for _ in range(2)]", (xs) => xs.flatMap((x) => [x, x])],
  ["copy the first element to the front", "xs[:1] + xs", (xs) => [...xs.slice(0, 1), ...xs]],
  ["copy the last element to the front", "xs[-1:] + xs", (xs) => [...xs.slice(-1), ...xs]],
  ["put the length at the end", "xs + [len(xs)]", (xs) => [...xs, xs.length]],
  ["put the sum at the end", "xs + [sum(xs)]", (xs) => [...xs, sum(xs)]],
];

const REORDER: Row[] = [
  ["reverse the list", "xs[::-1]", (xs) => xs.toReversed()],
  ["sort in rising order", "sorted(xs)", rising],
  ["sort in falling order", "sorted(xs, reverse=True)", (xs) => rising(xs).toReversed()],
  ["move the first element to the end", "xs[1:] + xs[:1]", (xs) => [...xs.slice(1), ...xs.slice(0, 1)]],
  ["move the last element to the front", "xs[-1:] + xs[:-1]", (xs) => [...xs.slice(-1), ...xs.slice(0, -1)]],
  ["swap the first two elements", "xs[:2][::-1] + xs[2:]", (xs) => [...xs.slice(0, 2).reverse(), ...xs.slice(2)]],
];

const CHANGE: Row[] = [
  ...upTo(1, 4).map((n): Row => [`add ${n} to each element`, `[x + ${n} for x in xs]`, (xs) => xs.map((x) => x + n)]),
  ...upTo(2, 3).map(
    (n): Row => [`multiply each element by ${n}`, `[x * ${n} for x in xs]`, (xs) => xs.map((x) => x * n)],
  ),
  ["add to each element its index", "[x + i for i, x in enumerate(xs)]", (xs) => xs.map((x, at) => x + at)],
  [
    "take running sums",
    "[sum(xs[:i + 1]) for i in range(len(xs))]",
    (xs) => xs.map((_, at) => sum(xs.slice(0, at + 1))),
  ],
];

const ROWS = { remove: REMOVE, add: ADD, reorder: REORDER, change: CHANGE };

export const LIST_OPERATIONS: readonly ListOperation[] = EFFECTS.flatMap((effect) =>
  ROWS[effect].map(([words, python, run]) => ({ effect, words, python, run })),
);
