/** The 97.5th percentile of the standard normal distribution. */
export const Z = 1.959963984540054;

export type Interval = readonly [low: number, high: number];

/** Wilson's score interval for a rate. `n` need not be whole. */
export function wilson(rate: number, n: number): Interval {
  const spread = (Z * Z) / n;
  const centre = (rate + spread / 2) / (1 + spread);
  const half = Math.sqrt(spread * Math.max(0, rate * (1 - rate)) + (spread * spread) / 4) / (1 + spread);
  return [rate <= 0 ? 0 : centre - half, rate >= 1 ? 1 : centre + half];
}

/** Halving a range of 2 this often leaves less than a double can tell apart. */
const BISECTIONS = 60;

/**
 * Tango's score interval for a paired difference (Statistics in Medicine 17, 1998). `wins` and `losses` are the
 * fractions of the `n` pairs in which only one side, or only the other, succeeds.
 */
export function tango(wins: number, losses: number, n: number): Interval {
  const observed = wins - losses;
  const rejects = (delta: number): boolean => {
    // The most likely rate of losses, if the difference were `delta`, is the root of a quadratic.
    const linear = delta * (2 - observed) - wins - losses;
    const root = (Math.sqrt(Math.max(0, linear * linear + 8 * losses * delta * (1 - delta))) - linear) / 4;
    return n * (observed - delta) ** 2 > Z * Z * (2 * root + delta * (1 - delta));
  };
  const limit = (bound: number): number => {
    let [inside, outside] = [observed, bound];
    for (let step = 0; step < BISECTIONS; step++) {
      const middle = (inside + outside) / 2;
      if (rejects(middle)) outside = middle;
      else inside = middle;
    }
    return outside;
  };
  return [limit(-1), limit(1)];
}
