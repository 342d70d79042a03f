import type { Method } from "../types.ts";

export const SEARCH_METHODS: readonly Method[] = [];
