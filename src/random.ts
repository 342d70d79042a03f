import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plusFromState } from "pure-rand/generator/xoroshiro128plus";
import { fingerprint } from "./hash.ts";

export interface Random {
  /** In [0, 1). */
  float(): number;
  /** From `min` to `max`, both included. */
  int(min: number, max: number): number;
  pick<T>(values: readonly T[]): T;
  /** A shuffled copy. */
  shuffle<T>(values: readonly T[]): T[];
  /** Where the stream stands, for `randomFrom`. */
  state(): readonly number[];
}

/** A stream that depends only on `seed`, such as `seeded("cogs", 3)`. Datasets and samples rest on it never changing. */
export function seeded(...seed: readonly (string | number)[]): Random {
  const hex = fingerprint(seed);
  return randomFrom([0, 8, 16, 24].map((at) => Number.parseInt(hex.slice(at, at + 8), 16) | 0));
}

export function randomFrom(state: readonly number[]): Random {
  const generator = xoroshiro128plusFromState(state);
  const int = (min: number, max: number): number => uniformInt(generator, min, max);
  return {
    int,
    float: () => uniformFloat64(generator),
    state: () => generator.getState(),
    pick(values) {
      const value = values.length > 0 ? values[int(0, values.length - 1)] : undefined;
      if (value === undefined) throw new RangeError("Cannot pick from an empty list");
      return value;
    },
    shuffle<T>(values: readonly T[]) {
      const copy = [...values];
      for (let last = copy.length - 1; last > 0; last--) {
        const other = int(0, last);
        // Both indices are in range, which the compiler cannot see.
        [copy[last], copy[other]] = [copy[other] as T, copy[last] as T];
      }
      return copy;
    },
  };
}
