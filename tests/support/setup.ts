/** Runs before each test file. Most files share a process, so each must leave it as it found it. */
import fc from "fast-check";
import { afterAll, vi } from "vitest";
import { removeScratch } from "./cli.ts";

fc.configureGlobal({ seed: 20261225, numRuns: 100 });

// Node parses these certificates at each start. This process has them already, and does every download for its children.
delete process.env.NODE_EXTRA_CA_CERTS;

afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  removeScratch();
});
