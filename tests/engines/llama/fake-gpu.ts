import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { llamaCppRelease } from "../../../src/engines/llama/builds.ts";
import { cpuBuild } from "../../../src/engines/llama/choose-build.ts";
import { fingerprint } from "../../../src/hash.ts";
import { BUNDLE_CACHE, bundleFile, cached } from "../../support/bundle.ts";
import { scratch } from "../../support/cli.ts";

const SOURCE = join(import.meta.dirname, "fake-gpu.c");
const { folder: LIBRARIES } = cpuBuild();

async function compiled() {
  const repository = dirname(await bundleFile(""));
  return cached(join(BUNDLE_CACHE, `fake-gpu-${fingerprint(readFileSync(SOURCE, "utf8"))}.so`), (path) => {
    const tree = execFileSync("git", [
      "-C",
      repository,
      "archive",
      "HEAD",
      "ggml/include",
      "ggml/src/ggml-backend-impl.h",
    ]);
    execFileSync("tar", ["-x", "-C", dirname(path)], { input: tree });
    const includes = ["include", "src"].map((name) => `-I${join(dirname(path), "ggml", name)}`);
    const linked = readdirSync(LIBRARIES).filter((name) => /^libggml(-base)?\./.test(name));
    execFileSync("cc", [
      "-shared",
      "-fPIC",
      ...includes,
      SOURCE,
      "-o",
      path,
      `-L${LIBRARIES}`,
      ...linked.map((name) => `-l:${name}`),
    ]);
  });
}

/** A COTLAB_HOME with a local build for `device`: the CPU's libraries, and the backend in fake-gpu.c. Linux only. */
export async function homeWithFakeGpu(device = "cuda") {
  const home = scratch();
  const folder = join(home, "llama.cpp", `${llamaCppRelease()}-${device}`);
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(LIBRARIES)) symlinkSync(join(LIBRARIES, name), join(folder, name));
  symlinkSync(await compiled(), join(folder, `libggml-${device}.so`));
  return home;
}
