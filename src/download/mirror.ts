import { UsageError } from "../errors.ts";

/** The address in an environment variable, without a last slash. Its value is never printed: it may hold a password. */
export function mirrorFrom(variable: string, fallback: string): string {
  const address = process.env[variable]?.trim() || fallback;
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new UsageError(`${variable} is not an http or https address. Correct it or unset it.`);
  }
  return address.endsWith("/") ? address.slice(0, -1) : address;
}
