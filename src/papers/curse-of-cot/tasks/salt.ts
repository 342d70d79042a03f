/**
 * SALT: 1,200 translations into an invented language, such as `it run bush` → `ygf rcw fky`, sorted by category.
 * In items 1100–1199 the first demonstration has a wrong word. It stays, as the paper ran it.
 */
import { definePatternTask } from "../../../tasks/pattern/define.ts";
import { readReleased, releasedFile } from "./released.ts";

const FILE = releasedFile("salt");

export const salt = definePatternTask({
  name: "salt",
  traits: { modality: "textual" },
  wording: "salt",
  answers: "words",
  files: [FILE],
  items: (data) => readReleased(data, FILE),
});
