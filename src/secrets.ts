/** A server's password and query may be secrets, and databases get shared. Where in doubt, more is hidden. */
import { parseDocument, visit } from "yaml";

export const HIDDEN_SECRET = "[hidden]";

/** An address as a flag's or key's value, or in a list with commas. It reaches to the next, since a secret may hold anything. */
const AS_VALUE = /(?=http)(?<=^|^--[\w-]+=|, *)https?:\/\/(?:(?!, *https?:\/\/).)*/gis;
const IN_PROSE = /https?:\/\/\S*[^\s,]/gi;
const COMMENT = /(?<=^|\s)#.*/gm;

function hide(address: string): string {
  // That is a password with a ? or a query with an @, and nothing tells which.
  if (/\?.*@/s.test(address)) return address.replace(/(?<=:\/\/).*/s, HIDDEN_SECRET);
  return address.replace(/(?<=:\/\/).*@/s, `${HIDDEN_SECRET}@`).replace(/\?[^#]*/, `?${HIDDEN_SECRET}`);
}

export const withoutSecrets = (value: string): string => value.replace(AS_VALUE, hide);

/** A value that has a secret is written again in double quotes. The rest stays as it was typed. */
export function yamlWithoutSecrets(text: string): string {
  let [written, from] = ["", 0];
  visit(parseDocument(text), {
    Scalar(_, { value, range }) {
      if (typeof value !== "string" || !range) return;
      const hidden = withoutSecrets(value).replace(IN_PROSE, hide);
      if (hidden === value) return;
      written += text.slice(from, range[0]) + JSON.stringify(hidden);
      // A block scalar's range includes its last line break.
      from = text.slice(0, range[1]).trimEnd().length;
    },
  });
  return (written + text.slice(from)).replace(COMMENT, (comment) => comment.replace(IN_PROSE, hide));
}
