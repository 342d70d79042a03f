/** RAVEN as the authors released it. In 541 of its 1,259 items panels were cut at inner commas, past solving. */
import { definePatternTask } from "../../../tasks/pattern/define.ts";
import { readReleased, releasedFile } from "./released.ts";

const FILE = releasedFile("raven");

export const ravenAsReleased = definePatternTask({
  name: "raven-as-released",
  traits: { role: "copy" },
  wording: "raven",
  answers: "symbols",
  files: [FILE],
  async items(data) {
    // Test inputs end in a comma, which the prompt supplies itself.
    const items = await readReleased(data, FILE);
    return items.map((item) => ({ ...item, input: String(item.input).replace(/,$/, "") }));
  },
});
