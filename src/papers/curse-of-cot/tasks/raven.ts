/** RAVEN: 1,259 matrices of symbols. Two whole rows, then `(5,0.4,70), (4,0.5,30)` → `(3,0.2,20)`. */
import { CotlabError } from "../../../errors.ts";
import { datasetTask } from "../../../tasks/pattern/define.ts";

const FILE = "HKUST-KnowComp/LogiDynamics/raven/raven.json";

interface Matrix {
  readonly context: string;
  readonly choices: readonly string[];
  readonly answer: number;
}

/** A panel has commas of its own, inside round or square brackets. */
const PANEL = /(?:\[[^\]]*\]|\([^)]*\)|[^,[(])+/g;

function panelsOf(row: string): string[] {
  const panels = row.replace(/^\s*row \d:/, "").match(PANEL) ?? [];
  return panels.map((panel) => panel.trim()).filter(Boolean);
}

export const raven = datasetTask({
  name: "raven",
  traits: { modality: "symbolic" },
  wording: "raven",
  answers: "symbols",
  files: [FILE],
  async items(data) {
    const matrices: readonly Matrix[] = JSON.parse(await data.read(FILE));
    return matrices.map(({ context, choices, answer }, id) => {
      const [first, second, test] = `${context}${choices[answer]}`.split(";").map((row) => {
        const [left, middle, output, extra] = panelsOf(row);
        if (output === undefined || extra !== undefined) throw new CotlabError(`${FILE}: item ${id} has a bad row.`);
        return { input: `${left}, ${middle}`, output };
      });
      if (!first || !second || !test) throw new CotlabError(`${FILE}: item ${id} lacks a row.`);
      return { demonstrations: [first, second], ...test };
    });
  },
});
