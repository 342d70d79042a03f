import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { openChat } from "../../src/engines/chat.ts";
import { openTokenizer } from "../../src/engines/onnx/tokenizer.ts";
import { pullModel } from "../../src/engines/resolve.ts";
import { catalog } from "../../src/models/catalog.ts";
import { hubFolder } from "../../src/models/hub.ts";
import { readTokenizerConfig } from "../../src/models/tokenizer-config.ts";
import { SILENT } from "../../src/progress.ts";
import { scratch } from "../support/cli.ts";
import { realModelPath } from "../support/real-model.ts";
import { describeShared, oracle } from "../support/shared.ts";

const folder = hubFolder(catalog().find(({ name }) => name === "smollm2-135m"));

beforeAll(() => realModelPath());
afterAll(() => vi.unstubAllEnvs());

// scripts/check-import.ts found every tensor of this file equal to llama.cpp's own conversion. Stored results are
// keyed by these bytes: if they have to change, raise IMPORT_VERSION.
it("imports SmolLM2-135M to the same bytes on every machine", async () => {
  vi.stubEnv("COTLAB_HOME", scratch());
  const { path } = await pullModel(folder, SILENT);
  expect(hash("sha256", readFileSync(path))).toBe("91742fc448fd82232a0f17c3b2afa3f1fb2bb2f48c461dec47512ed04ffb36dc");
});

describeShared("the ONNX engine's tokenizer on SmolLM2", () => {
  it("gives transformers' prompt tokens, and the text of its reply tokens", () => {
    const config = readTokenizerConfig(folder);
    const chat = openChat(config.chat_template, openTokenizer(folder, config, []));
    for (const { messages, prompt_ids, reply, reply_ids } of oracle("smollm2-135m.jsonl")) {
      expect(chat.encodePrompt(messages, false).ids).toEqual(prompt_ids);
      const written = reply_ids.filter((id) => !chat.tokenizer.isEnd(id)).map(chat.tokenizer.bytes);
      expect(Buffer.concat(written).toString()).toBe(reply);
    }
  });
});
