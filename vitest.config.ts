import { defineConfig } from "vitest/config";

const GPU = ["tests/gpu/*.test.ts"];

/**
 * Files that need a fresh process, because they mock a module, load llama.cpp or ONNX Runtime into it, or start Python afresh.
 * The others share a process, so that cotlab's modules load once and Python starts once in each worker.
 */
const ISOLATED = [
  "tests/download/download.test.ts",
  "tests/engines/{chat,reply-plan,llama/tuned,onnx/engine}.test.ts",
  "tests/models/resolve.test.ts",
  "tests/sandbox/python.test.ts",
  // Small files start last in their project, and at the end of the last one these would run alone.
  "tests/{report/browser,faults/quick,engines/llama/real-model}.test.ts",
];

/** Tests run much code briefly, so V8's defaults spend too long on collecting garbage and on inlining. */
const V8_FLAGS = [
  "--min-semi-space-size=64",
  "--max-semi-space-size=64",
  "--single-threaded-gc",
  "--no-turbo-inlining",
];

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: "gpu", include: GPU } },
      { extends: true, test: { name: "isolated", include: ISOLATED } },
      {
        extends: true,
        test: { name: "shared", include: ["tests/**/*.test.ts"], exclude: [...GPU, ...ISOLATED], isolate: false },
      },
    ],
    setupFiles: ["tests/support/setup.ts"],
    // Generous on purpose: a time limit here catches hangs and does not measure speed.
    testTimeout: 300_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 60_000 } },
    maxWorkers: 2,
    execArgv: V8_FLAGS,
    // Node itself loads the modules that tests write as a user would, so that an edit to one's imports shows.
    server: { deps: { external: [/cotlab-test-/] } },
    experimental: { fsModuleCache: true },
  },
});
