/** ARC-AGI: 835 grid transformations with 2 to 10 demonstrations. The longest do not fit an 8k window. */
import { fingerprint } from "../../../hash.ts";
import { definePatternTask } from "../../../tasks/pattern/define.ts";
import { readReleased, releasedFile } from "./released.ts";

const FILE = releasedFile("arc");

export const arcAgi = definePatternTask({
  name: "arc-agi",
  traits: { modality: "symbolic" },
  wording: "grids",
  answers: "grid",
  files: [FILE],
  async items(data) {
    // An ARC task with several test inputs is several items.
    const items = await readReleased(data, FILE);
    return items.map((item) => ({ ...item, cluster: fingerprint(item.demonstrations).slice(0, 12) }));
  },
});
