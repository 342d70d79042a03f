/** A server's password and query may be secrets, and databases get shared. Where in doubt, more is hidden. */

export const HIDDEN_SECRET = "[hidden]";

/** An address as a flag's or key's value, or in a list with commas. It reaches to the next, since a secret may hold anything. */
const AS_VALUE = /(?=http)(?<=^|^--[\w-]+=|, *)https?:\/\/(?:(?!, *https?:\/\/).)*/gis;
const IN_PROSE = /https?:\/\/\S*[^\s,]/gi;

function hide(address: string): string {
  // That is a password with a ? or a query with an @, and nothing tells which.
  if (/\?.*@/s.test(address)) return address.replace(/(?<=:\/\/).*/s, HIDDEN_SECRET);
  return address.replace(/(?<=:\/\/).*@/s, `${HIDDEN_SECRET}@`).replace(/\?[^#]*/, `?${HIDDEN_SECRET}`);
}

export const withoutSecrets = (value: string): string => value.replace(AS_VALUE, hide);

export const proseWithoutSecrets = (text: string): string => text.replace(IN_PROSE, hide);
