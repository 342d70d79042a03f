/** The engine's process. Its parent is `EngineProcess`. */
import type { ToChild, ToParent } from "./protocol.ts";

// Ctrl-C reaches the whole process group, and it is for the parent to decide what it means.
process.on("SIGINT", () => {});

// The channel closes however the parent ends. An ordinary exit would wait for llama.cpp to finish its batch.
const die = () => process.kill(process.pid, "SIGKILL");
process.on("disconnect", die);
if (!process.connected) die();

const send = (message: ToParent) => process.send?.(message, (error) => error && die());

// Loading llama.cpp takes a moment, and the handlers above must be in place before it.
const service = import("./service.ts").then(({ startService }) => startService(send));
process.on("message", async (calls: ToChild[]) => Promise.all(calls.map(await service)));
