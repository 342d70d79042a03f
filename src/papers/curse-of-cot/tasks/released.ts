import type { DataSource } from "../../../core/task.ts";
import type { PatternItem } from "../../../tasks/pattern/define.ts";
import type { Pair } from "../../../tasks/pattern/types.ts";

interface Example {
  readonly train: readonly Pair[];
  readonly test: Pair;
}

/** A file that the authors of "The Curse of CoT" released. */
export const releasedFile = (name: string): string => `HKUST-KnowComp/CoT-ICL-Eval/${name}/${name}.json`;

/** Its items. The file is pinned by hash, so its shape is not checked again. */
export async function readReleased(data: DataSource, file: string): Promise<PatternItem[]> {
  const rows: readonly (Example | { readonly data: Example })[] = JSON.parse(await data.read(file));
  return rows.map((row) => {
    const { train, test } = "data" in row ? row.data : row;
    return { demonstrations: train, input: test.input, output: test.output };
  });
}
