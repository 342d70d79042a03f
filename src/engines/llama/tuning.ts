import { UsageError, unknownName } from "../../errors.ts";
import type { Device } from "./builds.ts";

/** What `COTLAB_TUNING` can switch, to compare one way with another. `as` takes another device's defaults. */
const SWITCHES = {
  /** One pool of cache for all sequences, in which they share their prefixes, or a cache for each. */
  cache: ["pooled", "separate"],
  /** Where tokens are picked from logits: all in llama.cpp's graph, only the greedy ones there, or all in JavaScript. */
  picks: ["graph", "argmax", "host"],
  /** Whether several prompts are read in one batch. */
  reading: ["together", "apart"],
  flash: ["on", "off"],
  as: ["cpu", "cuda", "metal", "vulkan"],
} as const;

type Switches = { readonly [Name in keyof typeof SWITCHES]: (typeof SWITCHES)[Name][number] };

/** How the engine goes about its work on one kind of device. */
export interface Tuning extends Switches {
  /** The most calls at once, unless the user says. */
  readonly parallel: number;
  /** The same, once a call has come that could outgrow the memory at that width. */
  readonly parallelWhenLong: number;
  /** The most prompt tokens in one batch. */
  readonly pieceTokens: number;
  /** How many tokens take as long to compute as a batch's pass over the weights. */
  readonly passTokens: number;
}

const GPU = {
  picks: "graph",
  reading: "together",
  flash: "on",
  parallel: 256,
  parallelWhenLong: 256,
  pieceTokens: 1024,
  passTokens: 64,
} as const;

const DEFAULTS: Readonly<Record<Device, Omit<Tuning, "as">>> = {
  // Flash attention would pick its kernel by batch and thread count, and generates more slowly at depth.
  cpu: {
    cache: "separate",
    picks: "argmax",
    reading: "together",
    flash: "off",
    parallel: 32,
    parallelWhenLong: 16,
    pieceTokens: 256,
    passTokens: 4,
  },
  cuda: { ...GPU, cache: "pooled" },
  metal: { ...GPU, cache: "pooled" },
  // Its flash attention cannot pick a sequence's own cells out of a pool, and would read them all.
  vulkan: { ...GPU, cache: "separate" },
};

export function tuningFor(device: Device, setting = process.env.COTLAB_TUNING ?? ""): Tuning {
  const pairs = setting.split(/[\s,]+/).flatMap((pair) => (pair === "" ? [] : [pair.split("=")]));
  for (const [name = "", value, extra] of pairs) {
    const values = Object.entries(SWITCHES).find(([known]) => known === name)?.[1];
    if (values === undefined) throw unknownName("switch in COTLAB_TUNING", name, Object.keys(SWITCHES));
    if (extra !== undefined || !values.some((known) => known === value)) {
      throw new UsageError(`In COTLAB_TUNING, write ${values.map((known) => `${name}=${known}`).join(" or ")}.`);
    }
  }
  const switched: Partial<Switches> = Object.fromEntries(pairs);
  const as = switched.as ?? device;
  return { ...DEFAULTS[as], ...switched, as };
}

export const describeTuning = ({ cache, picks, reading, flash }: Tuning): string =>
  `cache=${cache},picks=${picks},reading=${reading},flash=${flash}`;

/** Whether, on a CPU, a sequence's logits are the same whatever it is evaluated with. */
export const isExact = ({ cache, flash }: Tuning): boolean => cache === "separate" && flash === "off";
