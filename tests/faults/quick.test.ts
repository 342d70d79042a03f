import { beforeAll, expect, it } from "vitest";
import { SCENARIOS } from "../../scripts/faults/scenarios.ts";
import { seeded } from "../../src/random.ts";
import { scratch } from "../support/cli.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";

const folder = scratch();
let gguf;
beforeAll(async () => {
  // With fewer tokens to score, a run would end before its kill.
  gguf = await tinyGguf("gemma2", { wholeVocabulary: true });
});

it.each(Object.entries(SCENARIOS))("loses and doubles nothing: %s", async (name, scenario) => {
  await expect(scenario({ folder, gguf, items: 3, kills: 4, random: seeded(name) })).resolves.toMatch(/\d/);
});
