export interface Trial<Setting> {
  readonly setting: Setting;
  readonly seconds: number;
}

/** Tries the settings in order until one is slower than the best so far, which it returns. */
export async function climb<Setting>(
  from: Trial<Setting>,
  settings: readonly Setting[],
  time: (setting: Setting) => Promise<number>,
): Promise<Trial<Setting>> {
  let best = from;
  for (const setting of settings) {
    const seconds = await time(setting);
    if (seconds >= best.seconds) break;
    best = { setting, seconds };
  }
  return best;
}

/** The best of a rising scale of sizes: upwards from `start`, and downwards if the first step up was no gain. */
export async function bestSize(
  sizes: readonly number[],
  start: Trial<number>,
  time: (size: number) => Promise<number>,
): Promise<Trial<number>> {
  const larger = sizes.filter((size) => size > start.setting);
  const smaller = sizes.filter((size) => size < start.setting).reverse();
  const best = await climb(start, larger, time);
  return best === start ? climb(start, smaller, time) : best;
}
