// Speaks the engine's protocol. It works on two calls at a time, and dies on one, or never answers it, if it asks.
const queue = [];
const send = (message) => new Promise((sent) => process.send(message, sent));

async function work() {
  const batch = queue.splice(0, 2);
  for (const { id } of batch) await send({ type: "active", id, active: true });
  if (batch.filter(({ input }) => input.large).length > 1) {
    process.stderr.write("CUDA error: out of memory\n  current device: 0\nggml-cuda.cu:111: CUDA error\n");
    process.exit(134);
  }
  for (const { id, input } of batch.filter(({ input }) => input.diesAfter && !input.partial)) {
    await send({ type: "partial", id, partial: input.diesAfter });
    process.exit(134);
  }
  if (batch.some(({ input }) => input.poison)) {
    process.stderr.write("ggml.c:1: GGML_ASSERT(x) failed\n");
    process.exit(134);
  }
  for (const { id, input } of batch) if (!input.endless) await send({ type: "answer", id, answer: input });
  setTimeout(work, 5);
}

process.on("message", (calls) => queue.push(...calls));
process.on("disconnect", () => process.exit());
work();
