import { hash } from "node:crypto";

/** 128 bits of the SHA-256 of a value's JSON, in hex. Keys are hashed in the order in which they were written. */
export function fingerprint(value: unknown): string {
  return hash("sha256", JSON.stringify(value)).slice(0, 32);
}
