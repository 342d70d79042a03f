import { join } from "node:path";
import { expect, it } from "vitest";
import { resolveModel } from "../../../src/engines/resolve.ts";
import { fingerprint } from "../../../src/hash.ts";
import { dryRun, run } from "../../../src/library/run.ts";
import { withStore } from "../../../src/store/store.ts";
import { during, isolate, notes, progress, refusal } from "../../models/support.ts";
import { mockChatServer } from "../../support/chat-server.ts";
import { scratch } from "../../support/cli.ts";

isolate();

const serve = async (root) =>
  (await during(mockChatServer(() => '{"answer": [1]}', { models: [{ id: "m", root }] }))).address;
const experiment = (model) => ({ models: [model], tasks: ["easy-lists"], methods: ["direct"], limit: 2 });

function database() {
  const db = join(scratch(), "results.db");
  return {
    db,
    calls: async (model) => (await run(experiment(model), { db, progress })).summary.calls_made,
    labels: () => withStore(db, { readonly: true }, (store) => store.conditions().map(({ model }) => model)),
  };
}

it("results stored under a server's name alone go to the next model of that name, and to no later one", async () => {
  const { db, calls, labels } = database();
  const [first, second] = [await serve("org/a"), await serve("org/b")];
  const { formerFingerprint, ...model } = await resolveModel(first, { progress });
  expect(await calls({ ...model, fingerprint: fingerprint(["server", "m"]) })).toBe(2);

  expect((await dryRun(experiment(second), { db })).cells[0].missing).toBe(0);
  expect([await calls(first), await calls(second), await calls(first), await calls(second)]).toEqual([0, 2, 0, 0]);
  expect(await labels()).toEqual(["m", expect.stringMatching(/^m@/)]);
  expect(notes.filter((note) => /taken for this model's/.test(note))).toHaveLength(1);
});

it("a label renames a model that is known, and is never given to two", async () => {
  const { calls, labels } = database();
  const [first, second] = [await serve("org/a"), await serve("org/b")];
  expect([await calls(first), await calls(`${first}=base`), await calls(first)]).toEqual([2, 0, 0]);
  expect(await refusal(calls(`${second}=base`))).toMatch(/Another model has the label base/);
  expect(await labels()).toEqual(["base"]);
});
