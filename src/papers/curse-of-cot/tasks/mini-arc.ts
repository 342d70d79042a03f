/** MiniARC: 149 transformations of 5 × 5 grids, with 2 to 8 demonstrations. */
import { definePatternTask } from "../../../tasks/pattern/define.ts";
import { readReleased, releasedFile } from "./released.ts";

const FILE = releasedFile("miniarc");

export const miniArc = definePatternTask({
  name: "mini-arc",
  traits: { modality: "symbolic" },
  wording: "grids",
  answers: "grid",
  files: [FILE],
  items: (data) => readReleased(data, FILE),
});
