import { sumOf } from "../../analysis/stats/clusters.ts";
import type { Table } from "../table.ts";
import type { Report } from "../types.ts";
import { oneLine } from "./line.ts";

/** What fits on a page at this size. A float cannot break, so a longer table continues in the next one. */
const LINES_PER_TABLE = 46;

/** A wider table spans both columns of a two-column paper. */
const CHARACTERS_PER_LINE = 65;

/** A column with longer text than this wraps, at a width of about `PROSE_CHARACTERS`. */
const LONG_TEXT = 48;
const PROSE_CHARACTERS = 50;

/** In a line of the notes under a table. */
const FOOTNOTE_CHARACTERS = 120;

/** LaTeX holds 52 floats that wait for a page. */
const FLOATS_PER_FLUSH = 20;

const PREAMBLE = String.raw`\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs}
\usepackage{graphicx}
\begin{document}`;

const SYMBOLS: Readonly<Record<string, string>> = {
  ...Object.fromEntries([..."#$%&_{}"].map((character) => [character, `\\${character}`])),
  // After a row's end, these would be read as its arguments.
  ...Object.fromEntries([..."[]*"].map((character) => [character, `{${character}}`])),
  "\\": "\\textbackslash{}",
  "^": "\\textasciicircum{}",
  "~": "\\textasciitilde{}",
  "<": "\\textless{}",
  ">": "\\textgreater{}",
  "|": "\\textbar{}",
  "`": "\\textasciigrave{}",
  '"': "\\texttt{\\char34}",
  "±": "$\\pm$",
  "×": "$\\times$",
  "÷": "$\\div$",
};

const ACCENTS: Readonly<Record<string, string>> = {
  "\u0300": "`",
  "\u0301": "'",
  "\u0302": "^",
  "\u0303": "~",
  "\u0308": '"',
  "\u030a": "r",
  "\u030c": "v",
  "\u0327": "c",
};

/** pdflatex stops at a character that its fonts lack, so any other is named by its code point. */
function beyondAscii(character: string): string {
  const [letter = "", mark = "", more] = character.normalize("NFD");
  if (/^[A-Za-z]$/.test(letter) && ACCENTS[mark] && !more) return `\\${ACCENTS[mark]}{${letter}}`;
  return `{[}U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}{]}`;
}

/** Plain ASCII that prints `text`, whatever it holds. */
export function latexText(text: string): string {
  return oneLine(text.normalize("NFC")).replace(/[^\w ]|_/gu, (character, at: number, all: string) => {
    if (character === "-" && all[at + 1] === "-") return "-{}";
    return SYMBOLS[character] ?? (character > "~" ? beyondAscii(character) : character);
  });
}

const numberText = (text: string): string => latexText(text).replace(/(?<!\d)-(?=\d)/g, "$$-$$");

/** Our own sentences, with code and quotations set as such. Advice on what to run is no part of a paper, so it is a comment. */
function proseText(text: string): string {
  const set = (part: string, at: number): string => {
    if (at % 2 === 0) return latexText(part);
    const inner = latexText(part.slice(1, -1));
    return part.startsWith("`") ? `\\texttt{${inner}}` : `\`\`${inner}''`;
  };
  const lines = text.split(/(?<=\.) (?=[A-Z`"]|--)/).map((sentence) => {
    const isAdvice = /^(?:Run |`cotlab |--)|: try --/.test(sentence);
    return isAdvice
      ? `% ${latexText(sentence.replaceAll("`", ""))}`
      : sentence
          .split(/(`[^`]+`|"[^"]+")/)
          .map(set)
          .join("");
  });
  return lines.join("\n");
}

/** A float is pasted alone, so it has its own legend. */
function floatsOf({ title, columns, rows, notes, legend }: Table): string[] {
  const footnote = [...notes.map(latexText), ...legend.map(proseText)].join("\n");
  const room = LINES_PER_TABLE - Math.ceil(footnote.length / FOOTNOTE_CHARACTERS);
  const lengths = columns.map(({ header }, at) =>
    rows.reduce((most, row) => Math.max(most, row[at]?.text.length ?? 0), header.length),
  );
  const specification = columns
    .map(({ kind }, at) => (kind === "number" ? "r" : (lengths[at] ?? 0) > LONG_TEXT ? "p{0.45\\linewidth}" : "l"))
    .join("");
  const wide = sumOf(lengths, (length) => Math.min(length, PROSE_CHARACTERS) + 3) > CHARACTERS_PER_LINE;
  const float = wide ? "table*" : "table";
  const pages: string[][] = [];
  let used = LINES_PER_TABLE;
  for (const row of rows) {
    const height = Math.max(1, ...row.map(({ text }) => Math.ceil(text.length / PROSE_CHARACTERS)));
    if (used + height > room) {
      pages.push([]);
      used = 0;
    }
    used += height;
    const cells = row.map(({ text }, at) => (columns[at]?.kind === "number" ? numberText(text) : latexText(text)));
    pages.at(-1)?.push(`${cells.join(" & ")} \\\\`);
  }
  return pages.map((lines, page) =>
    [
      `\\begin{${float}}[htbp]`,
      "\\centering\\small",
      `\\caption{${latexText(page > 0 ? `${title} (continued)` : title)}}`,
      // It shrinks to the column that it is pasted into, and never grows.
      "\\smallskip\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%",
      `\\begin{tabular}{${specification}}`,
      "\\toprule",
      `${columns.map(({ header }) => latexText(header)).join(" & ")} \\\\`,
      "\\midrule",
      ...lines,
      "\\bottomrule",
      "\\end{tabular}}",
      ...(page === pages.length - 1 && footnote ? [`\\par\\smallskip{\\footnotesize\n${footnote}\n\\par}`] : []),
      `\\end{${float}}`,
    ].join("\n"),
  );
}

/** A whole document. Each `table` in it can be pasted into a paper that loads booktabs and graphicx. */
export function renderLatex({ sections, empty }: Report): string {
  const blocks = sections.flatMap(({ title, summary, paragraphs, tables, notes }) => [
    `\\section*{${latexText(title)}}`,
    ...paragraphs.map(latexText),
    proseText([summary, ...notes.filter((note) => !tables.some(({ legend }) => legend.includes(note)))].join(" ")),
    ...tables
      .flatMap(floatsOf)
      .map((float, at) => (at > 0 && at % FLOATS_PER_FLUSH === 0 ? `\\clearpage\n${float}` : float)),
    "\\clearpage",
  ]);
  return `${[PREAMBLE, ...(empty?.split("\n").map(latexText) ?? blocks), "\\end{document}"].join("\n\n")}\n`;
}
