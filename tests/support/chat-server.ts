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
 * else answers through `response` itself. `routes` maps other paths to bodies. `calls()` are the chat requests so far.
 */
export async function mockChatServer(chat, { models = [{ id: "mock" }], key, routes = {} } = {}) {
  const isChat = ({ path }) => path === "/v1/chat/completions" || path === "/api/chat";
  const calls = () => server.requests.filter(isChat);
  let count = 0;
  const server = await loopback(async (request, response) => {
    if (key && request.headers.authorization !== `Bearer ${key}`) {
      return sendJson(response, { error: { message: `Incorrect key: ${request.headers.authorization}` } }, 401);
    }
    if (request.path === "/v1/models") return sendJson(response, { object: "list", data: models });
    if (request.path in routes) return sendJson(response, routes[request.path]);
    if (!isChat(request)) return sendJson(response, { detail: "Not Found" }, 404);
    const reply = await chat(request.body, response, ++count);
    if (reply !== undefined) sendJson(response, typeof reply === "string" ? completion(reply) : reply);
  });
  return { ...server, address: `${server.url}/v1`, calls };
}
