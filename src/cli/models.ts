import type { Command } from "commander";
import { columns } from "../columns.ts";
import { print, printJson } from "./output.ts";

interface Flags {
  readonly json?: boolean;
}

async function list({ json }: Flags): Promise<void> {
  const { catalog } = await import("../models/catalog.ts");
  const { catalogPath } = await import("../models/locate.ts");
  const { modelsOnDisk } = await import("../models/on-disk.ts");
  const { default: prettyBytes } = await import("pretty-bytes");
  const named = catalog().map((entry) => {
    const { name, repo, file = null, quant, bytes } = entry;
    return { name, repo, file, quant, bytes, path: catalogPath(entry) ?? null, source: "catalog" };
  });
  const others = modelsOnDisk().filter(({ path }) => !named.some((model) => model.path === path));
  if (json) return printJson([...named, ...others]);
  const rows = named.map(({ name, quant, bytes, path, repo }) => [
    name,
    quant,
    prettyBytes(bytes),
    path ? "yes" : "no",
    repo,
  ]);
  await print(columns([["model", "default", "size", "on disk", "repository"], ...rows]));
  if (others.length === 0) return;
  const found = others.map(({ name, bytes, source }) => [name, prettyBytes(bytes), source]);
  return print(`\n${columns([["also on disk", "size", "in"], ...found])}`);
}

async function pull(specs: readonly string[], { json }: Flags): Promise<void> {
  const { pullModel } = await import("../engines/resolve.ts");
  const { terminalProgress } = await import("./progress.ts");
  const pulled = [];
  for (const spec of specs) {
    const { model, path } = await pullModel(spec, terminalProgress());
    const { label, quant, backend, fingerprint, contextLength } = model;
    pulled.push({ model: label, quant, backend, fingerprint, context: contextLength, path });
    if (!json) await print(`${label} is ready: ${path}`);
  }
  if (json) await printJson(pulled);
}

export function register(program: Command): void {
  const models = program.command("models").description("list the catalog, or download models");
  models
    .command("list")
    .description("the catalog, and the models on disk, other programs' included")
    .option("--json", "print JSON")
    .action(list);
  models
    .command("pull")
    .description("download, verify and import models, so that later runs need no network")
    .argument("<specs...>", "catalog names, hf:owner/repo, ollama:name or paths, each with an optional :quant")
    .option("--json", "print JSON")
    .action(pull);
}
