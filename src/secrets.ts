/** A server's password and query may be secrets, and databases get shared. */

export const HIDDEN_SECRET = "[hidden]";

/** An address in YAML: in double quotes, in single quotes, or bare and without the punctuation of a list. */
const ADDRESS =
  /(?<=")https?:\/\/(?:\\.|[^"\n])*|(?<=')https?:\/\/(?:''|[^'\n])*|https?:\/\/(?:[^/\n]*@)?\S*[^\s,\]}]/gi;

/** The query goes first, since it may hold an @. */
export const withoutSecrets = (address: string): string =>
  address.replace(/\?[^#]*/, `?${HIDDEN_SECRET}`).replace(/(?<=:\/\/).*@/s, `${HIDDEN_SECRET}@`);

export const yamlWithoutSecrets = (text: string): string => text.replace(ADDRESS, withoutSecrets);
