import { arch, availableParallelism, cpus, platform, release, totalmem } from "node:os";
import type { JsonObject } from "../json.ts";
import { cotlabVersion } from "../version.ts";

/** What a run records about its machine. Nothing that names a person or a host, since databases get shared. */
export function describeEnvironment(): JsonObject {
  return {
    cotlab: cotlabVersion(),
    node: process.version,
    system: `${platform()} ${release()} ${arch()}`,
    cpu: cpus()[0]?.model.trim() ?? "unknown",
    cores: availableParallelism(),
    memory_bytes: totalmem(),
    engines: {},
  };
}
