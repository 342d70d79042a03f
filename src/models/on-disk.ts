import { join, resolve } from "node:path";
import { z } from "zod";
import { fileSize, tryReadJson } from "../download/disk.ts";
import { cotlabHome, isFolder } from "../paths.ts";
import { allCachedCopies, reposIn } from "./caches.ts";
import { type Choice, choicesAmong } from "./choose.ts";
import { isWhole } from "./from-cache.ts";
import { listFolder } from "./from-folder.ts";
import { ollamaModels } from "./from-ollama.ts";
import { isImportable } from "./import/llama-config.ts";

export interface ModelOnDisk {
  /** What to give to `--model`. */
  readonly name: string;
  readonly repo: string | null;
  readonly file: string | null;
  readonly quant: string | null;
  readonly bytes: number;
  readonly path: string;
  readonly source: string;
}

const Config = z.object({ architectures: z.array(z.string()) });

/** Other safetensors cannot be run, and an ONNX graph is seldom a language model. */
function canRun(root: string, choice: Choice): boolean {
  if (choice.format !== "safetensors") return choice.format === "gguf";
  const [architecture = ""] = tryReadJson(join(root, choice.path, "config.json"), Config)?.architectures ?? [];
  return choice.key === "q8_0" && isImportable(architecture);
}

function modelsIn(root: string, source: string, repo: string | null, spec: string): ModelOnDisk[] {
  const paths = isFolder(root) ? listFolder(root) : [];
  const choices = choicesAmong(paths).filter((choice) => isWhole(choice, paths) && canRun(root, choice));
  return choices.map(({ format, files, key, path }) => {
    const file = format === "gguf" ? path : null;
    return {
      name: file === null ? spec : `${spec}/${file}`,
      repo,
      file,
      quant: format === "gguf" && key !== "gguf" ? key : null,
      bytes: files.reduce((sum, one) => sum + (fileSize(join(root, one)) ?? 0), 0),
      path: resolve(root, file ?? ""),
      source,
    };
  });
}

/** The models that cotlab, the Hugging Face libraries, LM Studio and Ollama keep on this machine. Quick. */
export function modelsOnDisk(): ModelOnDisk[] {
  const downloads = join(cotlabHome(), "hub");
  return [
    ...modelsIn("models", "./models", null, "./models"),
    // A folder with `@` holds a catalog model, or a revision whose name has been shortened.
    ...reposIn(downloads)
      .filter((repo) => !repo.includes("@"))
      .flatMap((repo) => modelsIn(join(downloads, repo), "COTLAB_HOME", repo, `hf:${repo}`)),
    ...allCachedCopies().flatMap(({ repo, revision, folder, source }) =>
      modelsIn(folder, source, repo, revision === "main" ? `hf:${repo}` : `hf:${repo}@${revision}`),
    ),
    ...ollamaModels().flatMap(({ name, gguf }) =>
      gguf ? [{ name: `ollama:${name}`, repo: null, file: null, quant: null, ...gguf, source: "Ollama" }] : [],
    ),
  ];
}
