import { compileTemplate } from "../../src/engines/jinja.ts";
import { PROBE_QUESTION } from "../../src/engines/server/probe.ts";
import { loopback, sendJson } from "./loopback.ts";

/** The body of a chat completion. `usage: undefined` leaves the counts out. */
export function completion(content, { finish = "stop", message = {}, ...rest } = {}) {
  return {
    choices: [{ index: 0, message: { role: "assistant", content, ...message }, finish_reason: finish }],
    usage: { prompt_tokens: 20, completion_tokens: 5 },
    ...rest,
  };
}

/**
 * An OpenAI-compatible server at `address`. `chat(body, response, number)` gives a reply's text or a whole body, or
 * else answers through `response` itself; `probe` does the same for the question by which a model's thinking is found.
 * `routes` maps other paths to bodies, or to functions like `chat`. `calls()` are the chat requests but the probes.
 */
export async function mockChatServer(chat, { models = [{ id: "mock" }], key, routes = {}, probe = () => "102" } = {}) {
  const isChat = ({ path }) => path === "/v1/chat/completions" || path === "/api/chat";
  const isProbe = ({ body }) => body.messages[0].content.startsWith(PROBE_QUESTION);
  const calls = () => server.requests.filter((request) => isChat(request) && !isProbe(request));
  let count = 0;
  const server = await loopback(async (request, response) => {
    const { path, body, headers } = request;
    if (key && headers.authorization !== `Bearer ${key}`) {
      return sendJson(response, { error: { message: `Incorrect key: ${headers.authorization}` } }, 401);
    }
    if (path === "/v1/models") return sendJson(response, { object: "list", data: models });
    if (!isChat(request) && !(path in routes)) return sendJson(response, { detail: "Not Found" }, 404);
    const route = isChat(request) ? (isProbe(request) ? probe : (...input) => chat(...input, ++count)) : routes[path];
    const reply = typeof route === "function" ? await route(body, response) : route;
    if (reply !== undefined) sendJson(response, typeof reply === "string" ? completion(reply) : reply);
  });
  return { ...server, address: `${server.url}/v1`, calls };
}

const encode = (text) => [...text].map((character) => character.codePointAt(0));
const decode = (ids) => ids.map((id) => String.fromCodePoint(id)).join("");

/**
 * A vLLM, SGLang or llama-server (`kind` is its `owned_by`) with a real chat template and one token for each character.
 * The model continues each prompt with `write(prompt)`, and gives every given token a log-probability of −1.
 * Decoding deletes a space before punctuation, as Llama 3's tokenizer does. `parse` turns a chat reply into its message.
 */
export async function mockTextServer(kind, template, write, { window = 4000, parse = () => ({}) } = {}) {
  const compiled = compileTemplate(template, { bosText: "", eosText: "" });
  const prompts = [];
  const render = ({ messages, add_generation_prompt = true, chat_template_kwargs }) =>
    compiled({ messages, variables: { add_generation_prompt, ...chat_template_kwargs } });
  const refusing = (handle) => (body, response) => {
    try {
      return handle(body);
    } catch ({ message }) {
      return sendJson(response, { error: { message } }, 400);
    }
  };
  function generate(prompt, { max_tokens = window, stop = [] }) {
    prompts.push(prompt);
    const whole = stop.reduce((text, mark) => text.split(mark)[0], write(prompt));
    const text = whole.slice(0, max_tokens);
    const usage = { prompt_tokens: encode(prompt).length, completion_tokens: text.length };
    return { text, usage, finish: text === whole ? "stop" : "length" };
  }
  const chat = refusing((body) => {
    const { text, ...rest } = generate(render(body), body);
    return completion(text, { ...rest, message: parse(text) });
  });
  const routes = {
    "/props": { chat_template: template, default_generation_settings: { n_ctx: window } },
    "/apply-template": refusing((body) => ({ prompt: render(body) })),
    "/tokenize": refusing((body) => ({ tokens: encode(body.content ?? body.prompt ?? render(body)) })),
    "/detokenize": ({ tokens }) => ({
      [kind === "sglang" ? "text" : "prompt"]: decode(tokens).replace(/ (?=[.,?!])/g, ""),
    }),
    "/v1/completions": (body) => {
      const { text, usage, finish } = generate(decode(body.prompt), body);
      const logprobs = body.echo ? { token_logprobs: [null, ...body.prompt.map(() => -1)] } : null;
      return { choices: [{ text, logprobs, finish_reason: finish }], usage };
    },
  };
  const models = [{ id: "m", owned_by: kind, max_model_len: window }];
  return { ...(await mockChatServer(chat, { models, routes, probe: chat })), prompts };
}
