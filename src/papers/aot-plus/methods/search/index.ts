import type { Method } from "../../../../core/method.ts";
import { acreModulo, listModulo } from "./llm-modulo.ts";
import { crosswordsTot } from "./tot-crosswords.ts";
import { game24Tot } from "./tot-game24.ts";
import { writingTot } from "./tot-writing.ts";

export const SEARCH_METHODS: readonly Method[] = [listModulo, acreModulo, game24Tot, crosswordsTot, writingTot];
