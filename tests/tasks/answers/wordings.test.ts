import { describe, expect, it } from "vitest";
import { readAnswer } from "../../../src/tasks/answers/read-answer.ts";
import { WORDINGS } from "./wordings.ts";

describe.each(WORDINGS)("%s, case %#", (kind, asked, answer, replies) => {
  it.each(replies)(`%j gives ${answer}`, (reply) => {
    const found = readAnswer({ text: reply.replace(/✂$/, ""), cutOff: reply.endsWith("✂") }, asked, kind);
    expect(found?.text ?? null).toBe(answer);
  });
});
