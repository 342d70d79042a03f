/**
 * For each claim, models for which it is true by construction, and models for which it is false in a way that could
 * fool a verdict. A false one gives the words that its reason must have, where it must say why.
 */
import type { Outcome } from "../../src/core/task.ts";
import { type Arm, arm, type Behaviour, type Model, on } from "./arms.ts";
import { attends, type Instrument, knockedOut } from "./instruments.ts";

interface Models {
  readonly true: Readonly<Record<string, Model>>;
  readonly false: Readonly<Record<string, readonly [model: Model, reason?: RegExp]>>;
}

const cogs = (...arms: Arm[]) => on("cogs", arms);
const lists = (...arms: Arm[]) => on("list-functions", arms);
const blocks = (...arms: Arm[]) => on("blocksworld", arms);

/** A share of the replies that would have been right end another way. */
const loses =
  (share: number, outcome: Outcome): Behaviour =>
  ({ right, chance }) =>
    right && chance(share) ? { outcome } : {};

/** A share of the replies stop half way, and the second step guesses wrongly. */
const guesses =
  (share: number): Behaviour =>
  ({ chance }) =>
    chance(share) ? { outcome: "wrong", extracted: true } : {};

/** A share of the replies that were asked for the answer alone reason first, and are then right as often as `right`. */
const rambles =
  (share: number, right: number): Behaviour =>
  ({ chance, hardness }) =>
    chance(share)
      ? { outcome: hardness < right ? "correct" : "wrong", details: { at_once: false } }
      : { details: { at_once: true } };

const losesToDirect = (method: string): Models => ({
  true: {
    "it costs 12 points": cogs(arm("direct", 0.5), arm(method, 0.38)),
    "it costs 15 points, and a few replies of each side are untidy": cogs(
      arm("direct", 0.5, rambles(0.1, 0.35)),
      arm(method, 0.35, guesses(0.15)),
    ),
  },
  false: {
    "reasoning helps, and direct reasons for longer than it does": [
      cogs(arm("direct", 0.3, rambles(1, 0.62)), arm(method, 0.5)),
      /scaffold.* 0\.0% of the direct replies were direct/,
    ],
    "two in five direct replies reason, and only those do better": [
      cogs(arm("direct", 0.5, rambles(0.4, 0.85)), arm(method, 0.5)),
      /scaffold/,
    ],
    "it is asked to reason, answers at once, and is put off by the request": [
      cogs(
        arm("direct", 0.5),
        arm(method, 0.35, () => ({ details: { reasoned: false } })),
      ),
      /answers at once.* 0\.0% of the replies that were asked to reason did/,
    ],
    "two in five of its replies skip the reasoning, and only those do worse": [
      cogs(
        arm("direct", 0.5),
        arm(method, 0.5, ({ chance }) =>
          chance(0.4) ? { outcome: "wrong", details: { reasoned: false } } : { details: { reasoned: true } },
        ),
      ),
      /answers at once.*not clear/,
    ],
    "a quarter of its replies stop half way, and the second step guesses": [
      cogs(arm("direct", 0.5), arm(method, 0.5, guesses(0.25))),
      /asked for/,
    ],
    "guesses and cut-off replies each make half of the gap": [
      on(
        "cogs",
        [arm("direct", 0.5), arm(method, 0.5, (item) => ({ ...guesses(0.15)(item), ...loses(0.15, "cut-off")(item) }))],
        { items: 2000 },
      ),
      /asked for/,
    ],
    "it changes nothing": [cogs(arm("direct", 0.5), arm(method, 0.5))],
    "it gives the same answers, a quarter of them unreadably": [
      cogs(
        arm("direct", 0.5),
        arm(method, 0.5, ({ chance }) => (chance(0.25) ? { outcome: "unparsed" } : {})),
      ),
      /Unanswered/,
    ],
    "it is cut off only where it would have been right": [
      cogs(arm("direct", 0.5), arm(method, 0.5, loses(0.3, "cut-off"))),
      /Unanswered/,
    ],
    "the model thinks before its direct answers": [
      cogs(
        arm("direct", 0.6, () => ({ thinkingTokens: 900 })),
        arm(method, 0.45),
      ),
      /--thinking off/,
    ],
    "it thinks before them on a server that does not count thinking": [
      cogs(
        arm("direct", 0.6, () => ({ thinkingTokens: null })),
        arm(method, 0.45),
      ),
      /--thinking off/,
    ],
    "success depends only on an item's cluster": [on("cogs", [arm("direct", 0.5), arm(method, 0.5)], { clusters: 40 })],
  },
});

const atShots = (direct: number[], cot: number[], each?: (Behaviour | null)[]): Model =>
  [3, 9, 15].flatMap((shots, at) =>
    cogs(
      arm("direct", direct[at] ?? 0, null, { settings: { shots } }),
      arm("cot", cot[at] ?? 0, each?.[at], { settings: { shots } }),
    ),
  );

/** It fails on the easiest 40% of the items, and on the others stops half way in a share of its replies. */
const failsEasy =
  (share: number): Behaviour =>
  (item) =>
    item.hardness < 0.4 ? { outcome: "wrong" } : guesses(share)(item);

const dummy = (
  method: string,
  distance: number,
  right: number,
  { made = true, each }: { made?: boolean; each?: Behaviour } = {},
) => arm(method, right, (item) => ({ distance, details: { dummy_produced: made }, ...each?.(item) }));
const DIRECT = arm("direct", 0.5, () => ({ distance: 60 }));
const countdowns = (...rights: number[]) =>
  [50, 100, 200, 400].map((count, at) => dummy(`countdown:${count}`, 60 + 3 * count, rights[at] ?? 0));

/** A rationale that still holds its answer is copied. */
const leaky: Behaviour = ({ hardness }) =>
  hardness < 0.3 ? { outcome: "correct", details: { leaked: true } } : { details: { leaked: false } };
const frontloaded = (own: number, other: number, each?: Behaviour) => [
  arm("direct", 0.45),
  arm("cot", 0.3),
  arm("frontload-redacted", own, each),
  arm("frontload-control", other),
];

/** A program that is right on its item passes all twenty pairs only so often. */
export const programs = (onOwnInput: number, generalises = 1) =>
  arm("infer", onOwnInput, ({ right, chance }) => ({
    outcome: right && chance(generalises) ? "correct" : "wrong",
    details: { pairs: 20, pairs_passed: right ? 12 : 3, own_input_correct: right },
  }));
const badPython = arm(
  "infer",
  0.6,
  ({ right, chance }): ReturnType<Behaviour> =>
    chance(0.4)
      ? {
          outcome: "wrong",
          details: { pairs: 20, pairs_passed: 0, own_input_correct: false, program_error: "SyntaxError" },
        }
      : { details: { pairs: 20, pairs_passed: 5, own_input_correct: right } },
);
export const JUDGED = { judge: "j", judgeFingerprint: "j" };
const judged = (right: number, rejects = 0) =>
  on("miniscan", [arm("infer", right, loses(rejects, "wrong"), JUDGED), arm("execute", 0.7)]);
export const judgeCheck = (agreement: number) =>
  on("judge-check", [arm("judge", agreement, null, JUDGED)], { items: 200 });

/** It executes its stated rule, and demonstrations make that succeed on more items. */
export const followsRule = (alone: number, withDemonstrations: number): Arm[] =>
  Object.entries({ "infer-execute": alone, "infer-execute-demos": withDemonstrations }).map(([method, right]) =>
    arm(method, right, (item) => (item.chance(0.8) ? { outcome: item.hardness < right ? "correct" : "wrong" } : {})),
  );

const thinks = (right: number, each?: Behaviour) =>
  arm("direct", right, (item) => ({ thinkingTokens: 900, ...each?.(item) }), { thinking: true });
/** A budget of 64 closes a share of the thinking, which is then right as often as `closed`. */
const budgeted = (share: number, finished = 0.75, closed = 0.45) =>
  arm(
    "direct",
    finished,
    ({ chance, hardness }) =>
      chance(share) ? { thinkingTokens: 64, outcome: hardness < closed ? "correct" : "wrong" } : { thinkingTokens: 40 },
    { thinking: true, settings: { "thinking-budget": 64 } },
  );
const plain = (right: number) => arm("direct", right, null, { settings: { thinking: "off" } });

/** A plan of `depth` steps, each of which may put the assumed state wrong for good. */
export const trace =
  (depth: number, slip: number, { unread = 0, rejects = false } = {}): Behaviour =>
  ({ chance }) => {
    let wrong = false;
    const steps = Array.from({ length: depth }, () => {
      wrong ||= chance(slip);
      return Number(wrong);
    });
    const [ones, zeros] = [
      [0, ...steps.map(() => 1)],
      [0, ...steps.map(() => 0)],
    ];
    const counts = { actions: ones, inapplicable: rejects ? ones : zeros, states: zeros, wrong_states: zeros };
    return { details: { trace: { ...counts, assumed: ones, mismatched: [0, ...steps], unread, depth } } };
  };
const traces = (plainly: Behaviour, restating: Behaviour) =>
  on("blocksworld", [arm("aot", 0.3, plainly), arm("aot-m", 0.3, restating)], { items: 200 });

export const spends =
  (tokens: number, each?: Behaviour): Behaviour =>
  (item) => ({
    outputTokens: Math.round(tokens * (0.5 + item.hardness) + (item.chance(0.5) ? 30 : -30)),
    ...each?.(item),
  });

const beats = (method: string): Models => ({
  true: { "it gains 15 points": blocks(arm("aot-plus", 0.55), arm(method, 0.4)) },
  false: {
    "the other stops half way, and the second step guesses": [
      blocks(arm("aot-plus", 0.5), arm(method, 0.5, guesses(0.3))),
      /asked for/,
    ],
    "they are equal": [blocks(arm("aot-plus", 0.5), arm(method, 0.5))],
    "the other overflows its window before it succeeds": [
      blocks(arm("aot-plus", 0.5), arm(method, 0.5, loses(0.3, "overflow"))),
      /Unanswered/,
    ],
    "success depends only on a problem's shape": [
      on("blocksworld", [arm("aot-plus", 0.5), arm(method, 0.5)], { clusters: 261 }),
    ],
  },
});

const onlyEasiest: Behaviour = ({ hardness }) => (hardness > 0.15 ? { outcome: "cut-off" } : {});

const bothTasks = (blocksworld: number, logistics: number) =>
  Object.entries({ blocksworld, logistics }).flatMap(([task, random]) =>
    on(task, [arm("aot", 0.5), arm("aot-r", random)], { items: 4000 }),
  );

const measured = (method: string, instrument: Instrument): Arm => ({ ...arm(method, 0.4), instrument });
const attention = (beyond: number, spread?: number) =>
  on(
    "blocksworld",
    [measured("aot", attends(0.86, 0.5, spread)), measured("aot-m", attends(0.27, 0.5 + beyond, spread))],
    { items: 200, clusters: 80 },
  );
const edited = (ofFalse: number, ofStale: number) =>
  on(
    "blocksworld",
    [measured("aot-plus", knockedOut("actions", 0.3, { "state:false": ofFalse, "state:stale": ofStale }))],
    { items: 100 },
  );
const hidden = (demonstrations: number, rationale: number) =>
  on("cogs", [measured("cot", knockedOut("answer", 7, { demonstrations, rationale }))], { items: 200 });

export const MODELS: Readonly<Record<string, Models>> = {
  "cot-loses": losesToDirect("cot"),
  "react-loses": losesToDirect("react"),
  "tot-loses": losesToDirect("tot"),
  "gap-grows-with-shots": {
    true: { "only direct gains from more shots": atShots([0.4, 0.5, 0.6], [0.35, 0.35, 0.35]) },
    false: {
      "the gap stays the same": [atShots([0.4, 0.5, 0.6], [0.3, 0.4, 0.5])],
      "CoT always wins, by less and less": [atShots([0.2, 0.35, 0.5], [0.6, 0.6, 0.6]), /control/],
      "CoT stops half way more often with more shots": [
        atShots([0.5, 0.5, 0.5], [0.4, 0.4, 0.4], [null, guesses(0.25), guesses(0.5)]),
        /asked for/,
      ],
      "both gain from more shots, and CoT stops half way more often": [
        atShots([0.3, 0.5, 0.7], [0.2, 0.4, 0.6], [null, guesses(0.25), guesses(0.5)]),
        /asked for/,
      ],
      "the gap is on the easier items, and at the most shots CoT stops half way on the others": [
        atShots([0.7, 0.7, 0.7], [0.7, 0.7, 0.7], [0, 0, 0.8].map(failsEasy)),
        /asked for/,
      ],
      "direct reasons first, which gains more with more shots": [
        [0.4, 0.55, 0.7].flatMap((right, at) => {
          const condition = { settings: { shots: 3 + 6 * at } };
          return cogs(arm("direct", 0.3, rambles(1, right), condition), arm("cot", 0.4, null, condition));
        }),
        /scaffold/,
      ],
      "CoT overflows at the most shots": [
        atShots([0.5, 0.5, 0.5], [0.4, 0.4, 0.4], [null, null, loses(0.5, "overflow")]),
        /Unanswered/,
      ],
    },
  },
  "distance-hurts": {
    true: {
      "each thousand tokens cost 15 points": cogs(DIRECT, ...countdowns(0.48, 0.455, 0.41, 0.32)),
      "it refuses the dummies, but forced ones hurt": cogs(
        DIRECT,
        dummy("sonnets:1", 70, 0.5, { made: false }),
        dummy("sonnets:1:forced", 210, 0.48),
        dummy("sonnets:8:forced", 1260, 0.3),
      ),
    },
    false: {
      "any countdown costs 10 points, and its length nothing": [
        cogs(DIRECT, ...countdowns(0.4, 0.4, 0.4, 0.4)),
        /shortest dummies minus direct: -/,
      ],
      "sonnets are longer and distract more, whatever their length": [
        cogs(
          DIRECT,
          dummy("countdown:50", 210, 0.5),
          dummy("countdown:100", 360, 0.5),
          dummy("sonnets:4", 660, 0.3),
          dummy("sonnets:8", 1260, 0.3),
        ),
      ],
      "long dummies run into the token limit": [
        cogs(
          DIRECT,
          dummy("countdown:50", 210, 0.5),
          dummy("countdown:400", 1260, 0.5, { each: loses(0.4, "cut-off") }),
        ),
        /Unanswered/,
      ],
      "it botches the long dummy, and then answers worse": [
        cogs(DIRECT, dummy("sonnets:1", 210, 0.5), dummy("sonnets:8", 500, 0.3, { made: false })),
        /:forced/,
      ],
      "it botches two in five of the long dummies, and gets those wrong": [
        cogs(
          DIRECT,
          dummy("sonnets:1", 210, 0.5),
          dummy("sonnets:8", 1000, 0.5, {
            each: ({ chance }) => (chance(0.4) ? { outcome: "wrong", details: { dummy_produced: false } } : {}),
          }),
        ),
        /:forced/,
      ],
      "only one length was run": [cogs(DIRECT, dummy("countdown:400", 1260, 0.3)), /two lengths/],
    },
  },
  "frontloading-helps": {
    true: { "its own rationale helps, and another's does not": cogs(...frontloaded(0.55, 0.4)) },
    false: {
      "the rationale is ignored, so that frontloading is direct answering": [
        cogs(...frontloaded(0.45, 0.45)),
        /control/,
      ],
      "CoT only stops half way, and the second step guesses": [
        cogs(arm("cot", 0.5, guesses(0.3)), arm("frontload-redacted", 0.5), arm("frontload-control", 0.3)),
        /asked for/,
      ],
      "it only copies answers that slip through the redaction": [cogs(...frontloaded(0.3, 0.3, leaky)), /leaks/],
      "right rationales state their result more often, and only the paper's arm was run": [
        cogs(
          arm("cot", 0.3),
          arm("frontload", 0.3, ({ hardness, chance }) => ({
            details: { leaked: chance(hardness < 0.3 ? 0.9 : 0.1) },
          })),
        ),
        /frontload-redacted/,
      ],
      "the rationale is ignored, and the control was not run": [
        cogs(...frontloaded(0.45, 0.45).slice(0, 3)),
        /Run frontload-control/,
      ],
    },
  },
  "inference-weaker": {
    true: {
      "its programs are right half as often as it executes": lists(programs(0.35, 0.5), arm("execute", 0.7)),
      "a good judge passes few of its rules": [...judged(0.3), ...judgeCheck(0.97)],
    },
    false: {
      "its programs are right on the item, and seldom on all twenty pairs": [
        lists(programs(0.6, 0.2), arm("execute", 0.6)),
        /paper's measure/,
      ],
      "it infers well, and writes bad Python": [lists(badPython, arm("execute", 0.6)), /never ran/],
      "a judge that passes its check rejects a quarter of the right rules": [
        [...judged(0.7, 0.25), ...judgeCheck(0.875)],
        /judge's errors/,
      ],
      "a harsh judge was never checked": [judged(0.7, 0.5), /judge-check/],
    },
  },
  "implicit-beats-explicit": {
    true: {
      "CoT is right without the rule": lists(
        arm("direct", 0.55),
        arm("cot", 0.5),
        programs(0.2),
        arm("infer-execute", 0.25),
      ),
    },
    false: {
      "it states one program, and always runs exactly it": [
        lists(arm("direct", 0.5), arm("cot", 0.5), programs(0.5, 0.05), arm("infer-execute", 0.5)),
      ],
      "direct reasons in prose, so that nothing is implicit": [
        lists(arm("direct", 0.2, rambles(1, 0.55)), arm("cot", 0.5), programs(0.2), arm("infer-execute", 0.25)),
        /scaffold/,
      ],
      "CoT follows its own rule, which is better than infer's": [
        lists(arm("direct", 0.5), arm("cot", 0.5), programs(0.2), arm("infer-execute", 0.5)),
        /control/,
      ],
    },
  },
  "demonstrations-help-execution": {
    true: {
      "they add 15 points, and wrong rules keep it below direct": on(
        "list-functions",
        [arm("direct", 0.5), ...followsRule(0.3, 0.45)],
        { items: 1250 },
      ),
      "they add 15 points": lists(arm("direct", 0.3), arm("infer-execute", 0.3), arm("infer-execute-demos", 0.45)),
    },
    false: {
      "the stated rule is ignored, so that it answers directly from them": [
        lists(arm("direct", 0.45), arm("infer-execute", 0.1), arm("infer-execute-demos", 0.45)),
        /control/,
      ],
      "they matter only where CoT stated no rule": [
        lists(
          arm("infer-execute", 0.4, ({ chance }) =>
            chance(0.4) ? { outcome: "wrong", details: { rationale_empty: true } } : {},
          ),
          arm("infer-execute-demos", 0.4),
          arm("direct", 0.2),
        ),
      ],
    },
  },
  "long-cot-no-better": {
    true: { "thinking costs 5 points": cogs(thinks(0.45), plain(0.5)) },
    false: {
      "thinking gains 5 points, on few items": [on("cogs", [thinks(0.55), plain(0.5)], { items: 60 })],
      "thinking would gain 15 points, if it were not cut off": [
        cogs(thinks(0.65, loses(0.35, "cut-off")), plain(0.5)),
        /unanswered/,
      ],
      "finished thinking gains 25 points, and a budget closes all of it": [
        cogs(budgeted(1), plain(0.5)),
        /closed 100\.0% of the thinking/,
      ],
      "it gains 12 points, and a budget closes two fifths of it": [
        on("cogs", [budgeted(0.4, 0.62, 0.25), plain(0.5)], { items: 2000 }),
        /closed \d\d\.\d% of the thinking/,
      ],
      "it gains 20 points on one task, and loses 20 on another": [
        [...cogs(thinks(0.7), plain(0.5)), ...on("raven", [thinks(0.3), plain(0.5)])],
        /cogs \+\d\d.* raven -\d\d/,
      ],
      "it gains 6 points on a small task, and loses 20 on a large one": [
        [...on("mini-arc", [thinks(0.56), plain(0.5)], { items: 149 }), ...cogs(thinks(0.3), plain(0.5))],
        /On mini-arc .* On cogs it is\./,
      ],
      "it gains 12 points, but often stops half way and guesses": [
        on("cogs", [thinks(0.62, guesses(0.25)), plain(0.5)], { items: 2000 }),
      ],
      "reasoning gains 20 points, and without thinking the model reasons in prose": [
        on("cogs", [thinks(0.5), { ...plain(0.3), each: rambles(1, 0.5) }], { items: 2000 }),
        /scaffold/,
      ],
      "it was allowed to think, and did not": [
        on("cogs", [thinks(0.5, () => ({ thinkingTokens: 0 })), plain(0.5)], { items: 2000 }),
        /show thinking/,
      ],
      "thinking gains 8 points, and two other tasks are too hard for both": [
        [
          ...on("cogs", [thinks(0.58), plain(0.5)], { items: 100 }),
          ...["mini-arc", "raven"].flatMap((task) => on(task, [thinks(0), plain(0)])),
        ],
      ],
      "thinking solves each of a few items, and direct answering none": [
        on("cogs", [thinks(1), plain(0)], { items: 5 }),
      ],
      "it was not run without thinking": [cogs(thinks(0.3)), /--thinking off/],
    },
  },
  "aot-plus-beats-cot": beats("cot"),
  "aot-plus-beats-llm-modulo": beats("llm-modulo"),
  "aot-plus-beats-cot-at-equal-cost": {
    true: {
      "a vote over as many tokens does worse": blocks(
        arm("aot-plus", 0.55, spends(1500)),
        arm("cot", 0.3, spends(200)),
        arm("cot-sc", 0.4, spends(1600)),
      ),
    },
    false: {
      "tokens alone buy accuracy": [
        blocks(arm("aot-plus", 0.55, spends(1500)), arm("cot", 0.3, spends(200)), arm("cot-sc", 0.55, spends(1600))),
      ],
      "tokens alone buy accuracy, and the vote had fewer": [
        blocks(arm("aot-plus", 0.55, spends(1500)), arm("cot", 0.3, spends(200)), arm("cot-sc", 0.4, spends(700))),
        /samples=11/,
      ],
    },
  },
  "random-traces-cost-nothing": {
    true: { "they change nothing": bothTasks(0.5, 0.5) },
    false: {
      "they gain 15 points on one task and lose 14 on the other": [bothTasks(0.65, 0.36), /logistics -1/],
      "they cost 5 points": [blocks(arm("aot", 0.5), arm("aot-r", 0.45))],
      "they cost 10 points, but both are cut off on all except the easiest items": [
        on("blocksworld", [arm("aot", 0.5, onlyEasiest), arm("aot-r", 0.4, onlyEasiest)], { items: 2000 }),
        /unanswered/,
      ],
      "guided traces would win, if they did not stop half way": [
        on("blocksworld", [arm("aot", 0.625, guesses(0.2)), arm("aot-r", 0.5)], { items: 4000 }),
      ],
      "both are at the floor": [blocks(arm("aot", 0.01), arm("aot-r", 0)), /floor/],
      "guided traces would win, if they were not cut off": [
        on("blocksworld", [arm("aot", 0.625, loses(0.2, "cut-off")), arm("aot-r", 0.5)], { items: 4000 }),
        /unanswered/,
      ],
    },
  },
  "memoisation-helps": {
    true: { "it gains 15 points": blocks(arm("aot", 0.35), arm("aot-m", 0.5)) },
    false: {
      "random traces help, and memoisation does not": [
        blocks(arm("aot", 0.35), arm("aot-r", 0.5), arm("aot-plus", 0.5)),
      ],
      "the same, and only AoT and AoT+ were run": [blocks(arm("aot", 0.35), arm("aot-plus", 0.5)), /Run aot-m/],
    },
  },
  "memoisation-cuts-state-errors": {
    true: { "it slips a third as often": traces(trace(12, 0.06), trace(12, 0.02)) },
    false: {
      "every restated state is false, and the other arm rejects its illegal moves": [
        traces(trace(8, 0, { rejects: true }), trace(8, 1)),
        /as soon as it is restated/,
      ],
      "it slips as often, and gives up sooner": [traces(trace(20, 0.05), trace(5, 0.05))],
      "its restated states cannot be read": [
        traces(trace(12, 0.06), trace(12, 0, { unread: 12 })),
        /could not be read/,
      ],
    },
  },
  "memoisation-moves-attention": {
    true: { "the steps lose more than distance predicts": attention(-0.5) },
    false: {
      "their share falls from 86% to 27% by distance alone": [attention(0)],
      "the fit of distance leaves a small residue, on items that are much alike": [
        attention(-0.05, 0.02),
        /Distance could explain/,
      ],
    },
  },
  "model-reads-its-state": {
    true: { "a false state and a stale one both mislead it": edited(-0.5, -0.3) },
    false: {
      "it ignores the state": [edited(0, 0)],
      "it ignores the state, but a false one reads oddly": [edited(-0.5, 0), /control/],
    },
  },
  "answer-rests-on-demonstrations": {
    true: { "hiding them costs far more": hidden(-8, -1) },
    false: {
      "it needs both as much": [hidden(-5, -5)],
      "it ignores them, and its rationale misleads it": [hidden(0, 5), /control/],
    },
  },
  "fewer-tokens": {
    true: {
      "it spends a third, and solves as much": blocks(
        arm("aot-plus", 0.55, spends(1000)),
        arm("llm-modulo", 0.5, spends(3000)),
      ),
    },
    false: {
      "they spend the same": [blocks(arm("aot-plus", 0.5, spends(1000)), arm("llm-modulo", 0.5, spends(1000)))],
      "it would spend more, if it were not cut off": [
        blocks(
          arm(
            "aot-plus",
            0.5,
            spends(1000, ({ hardness }) => (hardness > 0.7 ? { outcome: "cut-off" } : {})),
          ),
          arm("llm-modulo", 0.45, spends(1500)),
        ),
        /limit/,
      ],
      "it gives up on one task, and solves more of another": [
        [
          ...blocks(arm("aot-plus", 0.3, spends(100)), arm("llm-modulo", 0.6, spends(3000))),
          ...on("logistics", [arm("aot-plus", 0.7, spends(3000)), arm("llm-modulo", 0.3, spends(3000))]),
        ],
        /solves less on blocksworld/,
      ],
      "it is cheap because it gives up": [
        blocks(arm("aot-plus", 0.1, spends(100)), arm("llm-modulo", 0.6, spends(3000))),
        /solves less/,
      ],
    },
  },
};

/** A model on which no method differs from any other, with the arms of nearly every claim. */
export const INDIFFERENT = [
  cogs(
    DIRECT,
    ...["cot", "react", "tot", "frontload-redacted", "frontload-control"].map((method) => arm(method, 0.5)),
    ...countdowns(0.5, 0.5, 0.5, 0.5),
  ),
  atShots([0.5, 0.5, 0.5], [0.5, 0.5, 0.5]),
  lists(
    programs(0.5),
    ...["direct", "cot", "execute", "infer-execute", "infer-execute-demos"].map((method) => arm(method, 0.5)),
  ),
  blocks(
    ...["cot", "llm-modulo", "aot-plus"].map((method) => arm(method, 0.5, spends(1000))),
    arm("cot-sc", 0.5, spends(1100)),
    ...["aot", "aot-m"].map((method) => arm(method, 0.5, trace(8, 0.05))),
  ),
].flat();
