/** SCAN: 1,000 commands, such as `jump and walk left` → `JUMP TURN_LEFT WALK`, sorted by connective. */
import { definePatternTask } from "../../../tasks/pattern/define.ts";
import { readReleased, releasedFile } from "./released.ts";

const FILE = releasedFile("scan");

export const scan = definePatternTask({
  name: "scan",
  traits: { modality: "textual" },
  wording: "scan",
  answers: "words",
  files: [FILE],
  items: (data) => readReleased(data, FILE),
});
