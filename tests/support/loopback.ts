import { once } from "node:events";
import { createServer } from "node:http";

/** An HTTP server on a free loopback port. `requests` records each one's method, path, headers and JSON body. */
export async function loopback(handle) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const text = Buffer.concat(await incoming.toArray().catch(() => [])).toString();
    const { pathname, search } = new URL(incoming.url, "http://loopback");
    const { method, headers } = incoming;
    const request = { method, headers, path: decodeURIComponent(pathname), search, body: text && JSON.parse(text) };
    requests.push(request);
    await handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

export function sendJson(response, value, status = 200, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
}
