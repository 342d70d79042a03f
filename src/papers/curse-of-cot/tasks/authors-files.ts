/** The tasks that are read as they stand from the files that the paper's authors released. */

import { fingerprint } from "../../../hash.ts";
import { clustered } from "../../../tasks/clusters.ts";
import { type Dataset, datasetTask, type PatternItem } from "../../../tasks/pattern/define.ts";
import type { Pair, PatternTask } from "../../../tasks/pattern/types.ts";

export const authorsFile = (name: string): string => `HKUST-KnowComp/CoT-ICL-Eval/${name}/${name}.json`;

interface Problem {
  readonly train: readonly Pair[];
  readonly test: Pair;
}

/** A file is pinned by its hash, so its shape is not checked again. */
type Row = (Problem | { readonly data: Problem }) & { readonly pattern?: string; readonly category?: number };

interface Source extends Pick<Dataset, "wording" | "answers" | "traits"> {
  readonly file: string;
  /** What to add to an item, or change in it. */
  amend?(item: PatternItem): Partial<PatternItem>;
  /** Items for which this is equal are one cluster. */
  shared?(item: PatternItem, row: Row | undefined): unknown;
}

function authorsTask(name: string, { file, amend, shared, ...rest }: Source): PatternTask {
  return datasetTask({
    name,
    ...rest,
    files: [authorsFile(file)],
    async items(data) {
      const rows: readonly Row[] = JSON.parse(await data.read(authorsFile(file)));
      const items = rows.map((row) => {
        const { train, test } = "data" in row ? row.data : row;
        const item = { demonstrations: train, input: test.input, output: test.output };
        return { ...item, ...amend?.(item) };
      });
      return shared ? clustered(items, (item, id) => shared(item, rows[id])) : items;
    },
  });
}

const GRIDS = { wording: "grids", answers: "grid", traits: { modality: "symbolic" } } as const;
const WORDS = { answers: "words", traits: { modality: "textual" } } as const;

/** 835 grid transformations. An ARC task with several test inputs is several items, and one cluster. */
export const arcAgi = authorsTask("arc-agi", {
  ...GRIDS,
  file: "arc",
  amend: ({ demonstrations }) => ({ cluster: fingerprint(demonstrations).slice(0, 12) }),
});

/** 149 transformations of 5 × 5 grids. */
export const miniArc = authorsTask("mini-arc", { ...GRIDS, file: "miniarc" });

/** 901 items on 18 transformations of one row, such as `[[4, 4, 0]]` → `[[0, 4, 4]]`. */
export const oneDArc = authorsTask("1d-arc", {
  ...GRIDS,
  file: "1d_arc",
  shared: (_, row) => row?.pattern,
});

/** The same for commands that differ only in the names of their verbs and directions. */
function commandShape(command: string): string {
  const rename = (text: string, words: RegExp, kind: string): string => {
    const order = [...new Set(text.match(words))];
    return text.replace(words, (word) => `${kind}${order.indexOf(word) + 1}`);
  };
  return rename(rename(command, /jump|walk|run|look/g, "verb"), /left|right/g, "side");
}

/** 1,000 commands, such as `jump and walk left` → `JUMP TURN_LEFT WALK`. */
export const scan = authorsTask("scan", {
  ...WORDS,
  file: "scan",
  wording: "scan",
  shared: ({ input }) => commandShape(String(input)),
});

/**
 * 1,200 translations, such as `it run bush` → `ygf rcw fky`, in 12 grammars with new words for each item. In items
 * 1100–1199 the first demonstration has a wrong word. It stays, as the paper ran it.
 */
export const salt = authorsTask("salt", {
  ...WORDS,
  file: "salt",
  wording: "salt",
  shared: (_, row) => row?.category,
});

/** In 541 of its 1,259 items panels were cut at inner commas, so that they cannot be solved. */
export const ravenAsReleased = authorsTask("raven-as-released", {
  file: "raven",
  wording: "raven",
  answers: "symbols",
  traits: { role: "copy" },
  // Test inputs end in a comma, which the prompt supplies itself.
  amend: ({ input }) => ({ input: String(input).replace(/,$/, "") }),
});
