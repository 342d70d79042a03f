/** The compiled copies of llama.cpp on this machine: node-llama-cpp's, and those that `cotlab build` has made. */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { cotlabHome } from "../../paths.ts";

/** In the order of preference. */
export const DEVICES = ["cuda", "metal", "vulkan", "cpu"] as const;
export type Device = (typeof DEVICES)[number];

export interface Build {
  /** For messages, such as `prebuilt CUDA 12`. */
  readonly name: string;
  readonly device: Device;
  readonly local: boolean;
  /** Holds libllama, and the backends that load with it. */
  readonly folder: string;
  /** A GPU's backend that lies elsewhere. */
  readonly plugin?: string;
}

const DEVICE_NAMES = { cuda: "CUDA", metal: "Metal", vulkan: "Vulkan", cpu: "CPU" };

const entryPoint = () => createRequire(import.meta.url).resolve("node-llama-cpp");

export const bundledFile = (name: string): string => join(dirname(entryPoint()), "..", "llama", name);

export function llamaCppRelease(): string {
  return JSON.parse(readFileSync(bundledFile("binariesGithubRelease.json"), "utf8")).release;
}

/** What `cotlab build` makes for a device, whether or not it has. */
export function localBuild(device: Device): Build {
  const folder = join(cotlabHome(), "llama.cpp", `${llamaCppRelease()}-${device}`);
  return { name: `local ${DEVICE_NAMES[device]}`, device, local: true, folder };
}

/** A path among the libraries of one of node-llama-cpp's platform packages, which export only their entry point. */
function installed(name: string, ...path: string[]): string | undefined {
  const folders = createRequire(entryPoint()).resolve.paths("@node-llama-cpp") ?? [];
  return folders.map((folder) => join(folder, "@node-llama-cpp", name, "bins", ...path)).find(existsSync);
}

function prebuilt(platform: string, arch: string, find: typeof installed): Build[] {
  const system = `${{ darwin: "mac", win32: "win" }[platform] ?? platform}-${arch === "arm" ? "armv7l" : arch}`;
  // Apple silicon has only a Metal build, which serves the CPU when it is given no device.
  const base = system === "mac-arm64" ? "mac-arm64-metal" : system;
  const folder = find(base, base);
  if (folder === undefined) return [];
  const build = (device: Device, name = DEVICE_NAMES[device]) => ({
    name: `prebuilt ${name}`,
    device,
    local: false,
    folder,
  });
  const file = (device: Device) => (platform === "win32" ? `ggml-${device}.dll` : `libggml-${device}.so`);
  const [cuda, vulkan] = [`${system}-cuda`, `${system}-vulkan`];
  const plugins = [
    { ...build("cuda", "CUDA 13"), plugin: find(cuda, cuda, file("cuda")) },
    { ...build("cuda", "CUDA 12"), plugin: find(`${cuda}-ext`, cuda, "fallback", file("cuda")) },
    { ...build("vulkan"), plugin: find(vulkan, vulkan, file("vulkan")) },
  ];
  return [...plugins.filter(({ plugin }) => plugin), ...(base === system ? [] : [build("metal")]), build("cpu")];
}

/** Best first: by device, and for each a local build before a prebuilt one. */
export function listBuilds(
  platform: string = process.platform,
  arch: string = process.arch,
  find = installed,
): Build[] {
  const made = DEVICES.map(localBuild).filter(({ folder }) => existsSync(folder));
  const all = [...made, ...prebuilt(platform, arch, find)];
  // Every build can compute on the CPU, which matters where nothing is prebuilt.
  const last = made[0] && !all.some(({ device }) => device === "cpu") ? [{ ...made[0], device: "cpu" as const }] : [];
  return [...DEVICES.flatMap((device) => all.filter((build) => build.device === device)), ...last];
}
