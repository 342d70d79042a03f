import { setImmediate } from "node:timers/promises";
import type { Request } from "../methods/types.ts";
import type { Item } from "../tasks/types.ts";
import { type Cell, contextFor } from "./cells.ts";

/** What a method asks before it has seen any reply. No model is involved: the requests are left unanswered. */
export async function firstRequests(cell: Cell, item: Item): Promise<Request[]> {
  const requests: Request[] = [];
  await new Promise((asked, failed) => {
    const context = contextFor(cell, item, (request) => {
      requests.push(request);
      asked(undefined);
      return new Promise(() => {});
    });
    cell.method.run(context).then(asked, failed);
  });
  await setImmediate();
  return requests;
}
