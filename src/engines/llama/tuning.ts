import { UsageError, unknownName } from "../../errors.ts";
import type { Device } from "./builds.ts";

/** What `COTLAB_TUNING` can switch, to compare one way with another. `as` takes another device's defaults. */
const SWITCHES = {
  /** A unified KV cache, in which sequences share their prefixes, or one for each sequence. */
  cache: ["pooled", "separate"],
  /** Where tokens are sampled: all in llama.cpp's graph, only the greedy ones there, or all in JavaScript. */
  picks: ["graph", "argmax", "host"],
  flash: ["on", "off"],
  as: ["cpu", "cuda", "metal", "vulkan"],
} as const;

type Switches = { readonly [Name in keyof typeof SWITCHES]: (typeof SWITCHES)[Name][number] };

/** How the engine goes about its work on one kind of device. */
export interface Tuning extends Switches {
  /** The most calls at once, unless the user says. */
  readonly parallel: number;
  /** The least that it is lowered to for calls that may outgrow the memory at that width. */
  readonly parallelWhenLong: number;
  /** The most tokens in one prefill batch. */
  readonly chunkTokens: number;
  /** How many tokens take as long to compute as a batch's pass over the weights. */
  readonly passTokens: number;
}

const GPU = {
  picks: "graph",
  flash: "on",
  parallel: 256,
  parallelWhenLong: 256,
  chunkTokens: 512,
  passTokens: 64,
} as const;

const DEFAULTS: Readonly<Record<Device, Omit<Tuning, "as">>> = {
  // Flash attention would pick its kernel by batch and thread count, and decodes about 30% more slowly at depth.
  cpu: {
    cache: "separate",
    picks: "argmax",
    flash: "off",
    parallel: 32,
    parallelWhenLong: 16,
    chunkTokens: 256,
    passTokens: 4,
  },
  cuda: { ...GPU, cache: "pooled" },
  // Its flash attention would reserve a copy of a unified cache's layer for each sequence.
  metal: { ...GPU, cache: "separate", parallelWhenLong: 32 },
  // Its flash attention would read all the cells of a unified cache for each sequence.
  vulkan: { ...GPU, cache: "separate", parallelWhenLong: 32 },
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

export const describeTuning = ({ cache, picks, flash }: Tuning): string =>
  `cache=${cache},picks=${picks},flash=${flash}`;

/** Whether, on a CPU, a sequence's logits are the same whatever it is evaluated with. */
export const isExact = ({ cache, flash }: Tuning): boolean => cache === "separate" && flash === "off";
