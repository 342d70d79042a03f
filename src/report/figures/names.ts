import { dummyOf } from "../../analysis/papers.ts";

interface Varied {
  readonly variant: string;
}

export function withVariant(name: string, variant: string): string {
  return variant === "" ? name : `${name} (${variant})`;
}

export function methodOf(row: Varied & { readonly method: string }): string {
  return withVariant(row.method, row.variant);
}

export function subjectOf(row: Varied & { readonly task: string }): string {
  return withVariant(row.task, row.variant);
}

/** Dummy rationales that differ only in length make one line. Any other method stands alone. */
export function dummySeries(method: string): string {
  const dummy = dummyOf(method);
  return dummy === null ? method : dummy.placement === "response" ? dummy.kind : `${dummy.kind}, ${dummy.placement}`;
}

/** The settings that every row has, and the rows with only their other settings. */
export function sharedSettings<Row extends Varied>(rows: readonly Row[]): { settings: string; rest: Row[] } {
  const parts = rows.map(({ variant }) => variant.split(",").filter(Boolean));
  const shared = (parts[0] ?? []).filter((part) => parts.every((own) => own.includes(part)));
  const others = (at: number): string => (parts[at] ?? []).filter((part) => !shared.includes(part)).join(", ");
  return { settings: shared.join(", "), rest: rows.map((row, at) => ({ ...row, variant: others(at) })) };
}
