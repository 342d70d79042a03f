import { once } from "node:events";
import { createServer } from "node:net";
import { z } from "zod";

/** A loopback port that nothing listens on, for a server that cannot choose its own. */
export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = z.object({ port: z.number() }).parse(probe.address());
  await once(probe.close(), "close");
  return port;
}
