/** What the item browser says about items that it cannot show. */
import { counted } from "../../../analysis/numbers.ts";
import { type Child, disclosure, element, textBlock } from "./dom.ts";
import { fullName, type Selection } from "./selection.ts";

export const UNKNOWN_LINK =
  "The link names results that are not in this report. It may be from another database, or from a report with another filter.";

function shellWord(text: string): string {
  return /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function showCommand({ task }: Selection, item: number | null | undefined): HTMLElement {
  return element("code", {}, [`cotlab show --task ${shellWord(task.name)} --item ${item}`]);
}

/** For a link to an item that was never `attempted`, or whose replies were left out of the file. */
export function missingItemNotice(selection: Selection, attempted: boolean): HTMLElement {
  const { task, condition, item } = selection;
  const name = Number.isInteger(item) ? `item ${item}` : "the item that the link names";
  const text = attempted
    ? [
        `The replies to ${name} are not in this file, which holds a sample. Read them with `,
        showCommand(selection, item),
      ]
    : [`This report has no attempt by ${condition.model} with ${fullName(condition)} at ${name} of ${task.name}.`];
  return element("p", { class: "notice" }, text);
}

/** How many items match the filter, and which of them are `absent` from the file. */
export function countNotice(selection: Selection, matching: number, absent: readonly number[]): Child[] {
  const matches = matching === 1 ? "1 item matches" : `${counted(matching, "item")} match`;
  const held = (matching - absent.length).toLocaleString("en-US");
  const sentences = [
    absent.length > 0 ? `${matches}; this file holds the replies to ${held} of them.` : `${matches}.`,
    selection.baseline && "Here “wrong” is any outcome but correct, and a pair needs both sides to have run.",
    selection.condition.pooled && "This is one draw of those that the tables pool; the Method menu has the others.",
  ];
  return [
    element("p", { class: "note" }, [sentences.filter(Boolean).join(" ")]),
    absent.length > 0 &&
      disclosure(`The other ${counted(absent.length, "item")}`, () => [
        textBlock([absent.join(", ")], "short"),
        element("p", { class: "note" }, ["Read one from the database with ", showCommand(selection, absent[0])]),
      ]),
  ];
}
