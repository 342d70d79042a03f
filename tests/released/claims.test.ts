/** Verdicts have become stricter since release 0451514. The effects of the claims whose measure is the same have not moved. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { report } from "../../src/library/read.ts";
import { packageFile } from "../../src/paths.ts";
import { scratch } from "../support/cli.ts";

const SAME_MEASURE = [
  "cot-loses",
  "gap-grows-with-shots",
  "random-traces-cost-nothing",

  "fewer-tokens",
];

const fixture = (ending) => gunzipSync(readFileSync(packageFile("tests/fixtures", `schema-1.study.${ending}.gz`)));

it("every released claim keeps its row, and the size and sign of its effect where the measure is the same", async () => {
  const db = join(scratch(), "study.db");
  writeFileSync(db, fixture("db"));
  const { claims } = await report({ db, sections: ["claims"] });
  const released = JSON.parse(fixture("json")).claims;
  const expected = released.map(({ model, variant, id, paper, tasks, effect }) => ({
    ...{ model, variant, id, paper },
    ...(SAME_MEASURE.includes(id) && {
      tasks,
      effect: effect && { value: expect.closeTo(effect.value, 12), n: effect.n },
    }),
  }));
  const keyOf = ({ model, variant, id }) => `${model} ${variant} ${id}`;
  expect(released.map((row) => claims.find((claim) => !claim.own_data && keyOf(claim) === keyOf(row)))).toMatchObject(
    expected,
  );
});
