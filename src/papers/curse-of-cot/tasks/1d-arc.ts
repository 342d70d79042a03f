/** 1D-ARC: 901 transformations of one row, such as `[[4, 4, 0]]` → `[[0, 4, 4]]`, sorted by category. */
import { definePatternTask } from "../../../tasks/pattern/define.ts";
import { readReleased, releasedFile } from "./released.ts";

const FILE = releasedFile("1d_arc");

export const oneDArc = definePatternTask({
  name: "1d-arc",
  traits: { modality: "symbolic" },
  wording: "grids",
  answers: "grid",
  files: [FILE],
  items: (data) => readReleased(data, FILE),
});
