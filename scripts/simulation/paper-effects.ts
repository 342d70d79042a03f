/**
 * For each claim, a model with the effect that its paper reports, on its preset's tasks at their full sizes, and with
 * untidy replies. Where the paper shows an effect only in a figure, the comment says what is assumed.
 */
import { readPublished } from "../../src/report/published.ts";
import { type Arm, arm, type Behaviour, type Model, on } from "./arms.ts";
import { attends, knockedOut } from "./instruments.ts";
import { followsRule, JUDGED, judgeCheck, programs, spends, trace } from "./models.ts";

/** Items and clusters. */
const SIZES: Readonly<Record<string, readonly [number, number]>> = {
  "arc-agi": [835, 800],
  "mini-arc": [149, 149],
  "1d-arc": [901, 18],
  scan: [1000, 648],
  miniscan: [1000, 100],
  cogs: [1000, 263],
  salt: [1200, 12],
  "list-functions": [1250, 250],
  raven: [1259, 1259],
  blocksworld: [600, 261],
  logistics: [200, 200],
  "list-programs": [250, 250],
  acre: [100, 100],
};

/** Half of the items go as their cluster does, which is a correlation of 0.25 within it. */
function whole(task: string, arms: readonly Arm[]): Model {
  const [items, clusters] = SIZES[task] ?? [];
  return on(task, arms, { items, clusters, alike: 0.5 });
}

/** The shares of replies that loop, are cut off while reasoning, and stop half way and are asked for a wrong guess. */
const UNTIDY = { looped: 0.1, cutOff: 0.01, asked: 0.05 };

/** An arm that reasons, whose accuracy is `right` once its untidy replies are counted. */
function untidy({ method, right, each, condition }: Arm): Arm {
  const fails: Behaviour = ({ chance }) => {
    if (chance(UNTIDY.looped)) return { outcome: "cut-off", looped: true };
    if (chance(UNTIDY.cutOff)) return { outcome: "cut-off" };
    return chance(UNTIDY.asked) ? { outcome: "wrong", extracted: true } : {};
  };
  const tidy = (1 - UNTIDY.looped) * (1 - UNTIDY.cutOff) * (1 - UNTIDY.asked);
  return arm(method, right / tidy, (item) => ({ ...each?.(item), ...fails(item) }), condition);
}

/** One in twenty direct replies reasons first. */
const direct = (right: number, condition?: Arm["condition"]): Arm =>
  arm("direct", right, ({ chance }) => ({ distance: 60, details: { at_once: !chance(0.05) } }), condition);

/** The mean of a published table over the models that `model` matches. */
function published(file: string, model = /./) {
  const figures = readPublished(`${file}.csv`, "accuracy").filter((figure) => model.test(figure.model));
  return (dataset: string, method: string): number => {
    const own = figures.filter((figure) => figure.dataset === dataset && figure.method === method);
    if (own.length === 0) throw new Error(`${file} has no figure for ${method} on ${dataset}`);
    return own.reduce((sum, figure) => sum + figure.published, 0) / own.length;
  };
}

const PATTERNS = Object.entries({
  "arc-agi": "ARC-AGI",
  "mini-arc": "MiniARC",
  "1d-arc": "1D-ARC",
  scan: "SCAN",
  miniscan: "MiniSCAN",
  cogs: "COGS",
  salt: "SALT",
  "list-functions": "List Function",
  raven: "RAVEN",
});
const among = (...tasks: string[]) => PATTERNS.filter(([task]) => tasks.includes(task));

const main = published("curse-of-cot-tables-7-15");
const CURSE_MAIN = PATTERNS.flatMap(([task, name]) =>
  whole(task, [
    direct(main(name, "direct")),
    ...["cot", "react", "tot"].map((one) => untidy(arm(one, main(name, one)))),
  ]),
);

/** Figure 1b has no numbers. The gap is assumed to grow from 2 points at 3 demonstrations to 8 at 15. */
const SHOTS = among("cogs", "list-functions").flatMap(([task, name]) =>
  [3, 4, 6, 9, 12, 14, 15].flatMap((shots) => {
    const base = main(name, "direct");
    // A task's default number is no setting of its condition.
    const condition = task === "list-functions" && shots === 3 ? { shots } : { settings: { shots } };
    return whole(task, [direct(base, condition), untidy(arm("cot", base - 0.005 * (shots + 1), null, condition))]);
  }),
);

/** Tables 3 and 4 lose about 1.9 points from one sonnet to four, and 1.2 from a count of 100 to one of 400. */
const DUMMIES = among("mini-arc", "cogs", "raven").flatMap(([task]) =>
  whole(task, [
    direct(0.167),
    untidy(arm("cot", 0.11)),
    ...[
      ...[1, 2, 4, 8].map((count) => [`sonnets:${count}`, 150 * count, 0.159 - 0.0063 * count] as const),
      ...[50, 100, 200, 400].map((count) => [`countdown:${count}`, 3 * count, 0.159 - 0.00004 * count] as const),
    ].flatMap(([method, tokens, right]) => [
      arm(method, right, ({ chance }) => ({ distance: 60 + tokens, details: { dummy_produced: !chance(0.03) } })),
      arm(`${method}:forced`, right, () => ({ distance: 60 + tokens, details: { dummy_produced: true } })),
    ]),
  ]),
);

/** Figure 3c has no numbers. Frontloading is assumed to match direct answering, and another item's rationale to match CoT. */
const FRONTLOAD = among("mini-arc", "cogs", "raven").flatMap(([task, name]) =>
  whole(task, [
    direct(main(name, "direct")),
    untidy(arm("cot", main(name, "cot"))),
    arm("frontload-redacted", main(name, "direct"), ({ chance }) => ({ details: { leaked: chance(0.01) } })),
    arm("frontload-control", main(name, "cot")),
  ]),
);

/** Figures 4 and 5 have no table. Inference is assumed to succeed half as often as CoT, and execution 30 points more often. */
const stages = published("curse-of-cot-tables-5-6");
const ofStages = published("curse-of-cot-tables-7-15", /^(gpt4o|llama31(70|405)b|qwen25(7|72)b)/);
const STAGES = [
  ...among("list-functions", "miniscan").flatMap(([task, name]) => {
    const cot = stages(name, "cot");
    return whole(task, [
      direct(ofStages(name, "direct")),
      task === "miniscan" ? arm("infer", cot / 2, null, JUDGED) : programs(cot / 2),
      arm("execute", cot + 0.3),
      untidy(arm("cot", cot)),
      ...followsRule(stages(name, "infer-execute"), stages(name, "infer-execute-demos")),
    ]);
  }),
  ...judgeCheck(0.97),
];

const table2 = published("curse-of-cot-table-2");
const LONG_COT = among("mini-arc", "cogs", "raven").flatMap(([task, name]) =>
  whole(task, [
    untidy(arm("direct", table2(name, "long-cot"), () => ({ thinkingTokens: 900 }), { thinking: true })),
    direct(table2(name, "direct"), { settings: { thinking: "off" } }),
  ]),
);

/** Llama 3.1 70B in Table 5, with Table 6's tokens on Blocksworld. A vote of ten is assumed to add 5 points to CoT. */
const table5 = published("aot-plus-table-5", /^llama3170b$/);
const AOT_METHODS = [
  ["cot", "CoT", 70],
  ["llm-modulo", "LLM-Modulo", 6000],
  ["aot", "AoT", 1500],
  ["aot-r", "AoT+R", 1500],
  ["aot-m", "AoT+M", 1650],
  ["aot-plus", "AoT+", 1650],
] as const;
const PLANS = { blocksworld: "Blocksworld", logistics: "Logistics", "list-programs": "List Functions", acre: "ACRE" };
const AOT_MAIN = Object.entries(PLANS).flatMap(([task, name]) =>
  whole(task, [
    ...AOT_METHODS.map(([method, inPaper, tokens]) => untidy(arm(method, table5(name, inPaper), spends(tokens)))),
    arm("cot-sc", table5(name, "CoT") + 0.05, spends(2000)),
  ]),
);

/** Figure 4 has no table. Restating is assumed to cut the slips at each of 20 steps from 6% to 2%. */
const STATE_ERRORS = whole("logistics", [
  untidy(arm("aot", 0.13, trace(20, 0.06))),
  untidy(arm("aot-m", 0.73, trace(20, 0.02))),
]);

/** Table 2 has no distance baseline. Of the fall in log odds, about 2.5, all but 0.3 is assumed to come from distance. */
const ATTENTION = [
  ["blocksworld", "Blocksworld", 0.863, 0.27] as const,
  ["list-programs", "List Functions", 0.785, 0.263] as const,
].flatMap(([task, name, plain, restating]) =>
  whole(task, [
    { ...untidy(arm("aot", table5(name, "AoT"))), instrument: attends(plain, 0.5) },
    { ...untidy(arm("aot-m", table5(name, "AoT+M"))), instrument: attends(restating, 0.2) },
    { ...untidy(arm("aot-r", table5(name, "AoT+R"))), instrument: attends(plain, 0.5) },
    { ...untidy(arm("aot-plus", table5(name, "AoT+"))), instrument: attends(restating, 0.2) },
  ]),
);

/** The knockout presets take 100 items of each task. Four to a cluster is more than a sample of that size has. */
const sampled = (task: string, arms: readonly Arm[]): Model => on(task, arms, { items: 100, clusters: 25, alike: 0.5 });

/** The paper does not intervene. The means and their spread are assumed to be those measured on SmolLM2-1.7B. */
const STATE_KNOCKOUT = ["blocksworld", "logistics"].flatMap((task) =>
  sampled(task, [
    {
      ...arm("aot-plus", 0.5),
      instrument: knockedOut("actions", 0.3, { "state:false": -0.44, "state:stale": -0.26 }),
    },
  ]),
);

/** Nor does this one. The demonstrations are assumed to be worth 3 nats more than the rationale, at SmolLM2-1.7B's spread. */
const ANSWER_KNOCKOUT = among("mini-arc", "cogs", "list-functions").flatMap(([task, name]) =>
  sampled(task, [
    direct(main(name, "direct")),
    {
      ...untidy(arm("cot", main(name, "cot"))),
      instrument: knockedOut("answer", 7, { demonstrations: -6, rationale: -3 }),
    },
  ]),
);

/** By preset. */
export const PAPER_EFFECTS: Readonly<Record<string, Model>> = {
  "curse-main": CURSE_MAIN,
  "curse-shots": SHOTS,
  "curse-dummy": DUMMIES,
  "curse-frontload": FRONTLOAD,
  "curse-stages": STAGES,
  "curse-long-cot": LONG_COT,
  "curse-knockout": ANSWER_KNOCKOUT,
  "aot-main": AOT_MAIN,
  "aot-attention": ATTENTION,
  "aot-knockout": STATE_KNOCKOUT,
  "aot-state-errors": STATE_ERRORS,
};
