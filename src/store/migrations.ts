import type { Database } from "better-sqlite3";
import { SCHEMA_1 } from "./migrations/1.ts";
import { SCHEMA_2 } from "./migrations/2.ts";
import { SCHEMA_3 } from "./migrations/3.ts";
import { detectLoops, fillClusters, makePathsRelative, setGpuKnockoutsApart } from "./migrations/3-rows.ts";

/** "COTL": tells our databases from other SQLite files. */
export const APPLICATION_ID = 0x434f544c;

/** SQL, or a function for what SQL cannot do. */
type Step = string | ((db: Database) => void);

/** Migration N takes a database from version N − 1 to N. A released one is never edited: append the next. */
export const MIGRATIONS: readonly (readonly Step[])[] = [
  [SCHEMA_1],
  [SCHEMA_2],
  [SCHEMA_3, fillClusters, detectLoops, makePathsRelative, setGpuKnockoutsApart],
];
