/**
 * What `--stop-loops` would have saved on runs that were made without it, and how many grades it could have changed.
 *
 *   npx tsx scripts/speed/loops.ts results.db ...
 *
 * It reads greedy, free replies. One that was stuck and still ended by itself would have been cut off, so its grade may
 * change; one that ran to its limit is cut off either way.
 */
import Database from "better-sqlite3";
import { z } from "zod";
import { isStuck } from "../../src/engines/loop.ts";

const Call = z.object({ stop: z.string(), reply_ids: z.instanceof(Buffer) });
const QUERY = "SELECT stop, reply_ids FROM calls WHERE temperature = 0 AND length(reply_ids) = 4 * output_tokens";

const found = { replies: 0, tokens: 0, "reached their limit": 0, stuck: 0, "stuck, yet ended": 0, "tokens saved": 0 };
for (const path of process.argv.slice(2)) {
  for (const row of new Database(path, { readonly: true }).prepare(QUERY).iterate()) {
    const { stop, reply_ids: bytes } = Call.parse(row);
    const length = bytes.length / 4;
    const written: number[] = [];
    while (written.length < length && !isStuck(written, written.length))
      written.push(bytes.readInt32LE(4 * written.length));
    const stuck = written.length < length;
    found.replies++;
    found.tokens += length;
    found["reached their limit"] += Number(stop === "length");
    found.stuck += Number(stuck);
    found["stuck, yet ended"] += Number(stuck && stop === "end");
    found["tokens saved"] += length - written.length;
  }
}
console.table(found);
