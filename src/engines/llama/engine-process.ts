import { type ChildProcess, fork } from "node:child_process";
import { Socket } from "node:net";
import type { PartialReply } from "../../core/engine.ts";
import { CallError, CotlabError } from "../../errors.ts";
import { packageFile } from "../../paths.ts";
import type { Progress } from "../../progress.ts";
import { visible } from "../../terminal-text.ts";
import { type Call, type CallResult, type Calls, reviveError, type ToChild, type ToParent } from "./protocol.ts";

/** A call that was active in this many crashes runs alone from then on, which shows whether it is their cause. */
const CRASHES_BEFORE_ALONE = 2;

/** And after this many in all, it has failed. */
const MAX_CRASHES = 4;

/** When this many calls in a row have failed so, the cause is not in the calls. */
const MAX_FAILURES_IN_A_ROW = 3;

const STDERR_TAIL_CHARACTERS = 4000;
const TELLING_LINES = 3;

interface Pending {
  readonly call: () => Call;
  readonly resolve: (answer: CallResult) => void;
  readonly reject: (error: Error) => void;
  onPartial?: (partial: PartialReply) => void;
  crashes: number;
  sent: boolean;
  active: boolean;
}

interface ProcessOptions<First extends keyof Calls> {
  /** The call that each new process starts with. `setbacks` counts the times that it ran out of memory again and again. */
  readonly first: (setbacks: number) => Call<First>;
  readonly progress: Progress;
  readonly script?: string;
  /** For trying a build: the first crash is final, and the error is its cause alone. */
  readonly trial?: boolean;
}

function causeOf(ending: string, stderr: string): string {
  const lines = stderr.split("\n").filter((line) => line.trim() !== "");
  // The last line often says only where llama.cpp gave up, and one before it why.
  const telling = lines.filter((line) => /assert|error|failed|what\(\)/i.test(line) && !/^\s+at /.test(line));
  const said = [...new Set(telling)].slice(-TELLING_LINES).map((line) => visible(line.trim().slice(0, 300)));
  if (said.length > 0) return `${ending}: ${said.join("; ")}`;
  return ending === "SIGKILL" ? "SIGKILL, which is what the system sends when memory runs out" : ending;
}

/** Runs llama.cpp in a child process, and starts another when it dies. Calls survive that unless they cause it. */
export class EngineProcess<First extends keyof Calls> {
  /** The first call's answer. If that fails, the process is ended. */
  readonly ready: Promise<CallResult<First>>;
  readonly #options: ProcessOptions<First>;
  readonly #pending = new Map<number, Pending>();
  #child: ChildProcess | null = null;
  #exited: Promise<void> = Promise.resolve();
  #outbox: ToChild[] = [];
  /** The call that must be answered before any other is sent: a process's first, or one that runs alone. */
  #exclusive: number | null = null;
  #firstId = 0;
  #nextId = 0;
  #setbacks = 0;
  #failuresInARow = 0;
  #ended: Error | null = null;

  constructor(options: ProcessOptions<First>) {
    this.#options = options;
    // The child answers each call with the type that `Calls` gives it, which the compiler cannot follow by id.
    this.ready = new Promise((resolve, reject) => this.#start(resolve as Pending["resolve"], reject));
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  call<Name extends keyof Calls>(call: Call<Name>, onPartial?: Pending["onPartial"]): Promise<CallResult<Name>> {
    if (this.#ended !== null) return Promise.reject(this.#ended);
    return new Promise((resolve, reject) => {
      // It is sent later, among others. Copied here, a call that cannot be sent fails alone.
      const copy = structuredClone(call) as Call;
      const [id, pending] = this.#add(() => copy, resolve as Pending["resolve"], reject, 0);
      pending.onPartial = (partial) => {
        // After a crash, the next process goes on from here.
        Object.assign(copy.input, { partial });
        onPartial?.(partial);
      };
      if (this.#child === null) this.#start();
      else if (this.#exclusive === null) this.#send(id, pending);
    });
  }

  async close(): Promise<void> {
    this.#end(new CotlabError("The engine was closed."));
    await this.#exited;
  }

  #add(call: Pending["call"], resolve: Pending["resolve"], reject: Pending["reject"], crashes: number) {
    const entry: [number, Pending] = [this.#nextId++, { call, resolve, reject, crashes, sent: false, active: false }];
    this.#pending.set(...entry);
    this.#holdParent();
    return entry;
  }

  #start(resolve: Pending["resolve"] = () => {}, reject?: Pending["reject"], crashes = 0): void {
    const child = fork(this.#options.script ?? packageFile("dist/engines/llama/worker.js"), [], {
      execArgv: ["--expose-gc"],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "pipe", "ipc"],
      // ggml would start a debugger to print a backtrace.
      env: { ...process.env, GGML_NO_BACKTRACE: "1" },
    });
    this.#child = child;
    this.#outbox = [];
    let stderr = "";
    child.stderr?.setEncoding("utf8").on("data", (chunk: string) => {
      stderr = (stderr + chunk).slice(-STDERR_TAIL_CHARACTERS);
    });
    child.on("message", (message: ToParent) => this.#receive(message));
    // A failure to start or to send is followed by `close`.
    child.on("error", (error) => {
      stderr += `\nError: ${error.message}`;
    });
    this.#exited = new Promise((exited) => {
      child.on("close", (code, signal) => {
        this.#child = null;
        exited();
        if (this.#ended === null) this.#recover(causeOf(signal ?? `exit code ${code}`, stderr));
      });
    });
    const failed = (error: Error) => {
      reject?.(error);
      this.#end(new CotlabError(error.message));
    };
    const first = this.#add(() => this.#options.first(this.#setbacks) as Call, resolve, failed, crashes);
    [this.#firstId, this.#exclusive] = [first[0], first[0]];
    this.#send(...first);
  }

  /** Calls made together go in one message, or the child could start on the first and not keep what the rest share. */
  #send(id: number, pending: Pending): void {
    pending.sent = true;
    const [child, outbox] = [this.#child, this.#outbox];
    if (outbox.push({ id, ...pending.call() }) === 1) setImmediate(() => child?.send(outbox.splice(0), () => {}));
  }

  #receive(message: ToParent): void {
    if (this.#ended !== null) return;
    const { progress } = this.#options;
    if (message.type === "note") progress.note(message.message);
    else if (message.type === "processed") progress.onTokensProcessed?.(message.tokens);
    else if (message.type === "partial") this.#pending.get(message.id)?.onPartial?.(message.partial);
    else if (message.type === "active") Object.assign(this.#pending.get(message.id) ?? {}, { active: message.active });
    else this.#settle(message);
  }

  #settle(message: Extract<ToParent, { type: "answer" | "error" }>): void {
    const pending = this.#pending.get(message.id);
    if (pending === undefined) return;
    this.#pending.delete(message.id);
    if (message.id !== this.#firstId) this.#failuresInARow = 0;
    if (message.type === "answer") pending.resolve(message.answer);
    else pending.reject(reviveError(message.name, message.message));
    if (message.id === this.#exclusive) this.#sendWaiting();
    this.#holdParent();
  }

  #sendWaiting(): void {
    const waiting = [...this.#pending];
    const suspect = waiting.find(([, { crashes }]) => crashes >= CRASHES_BEFORE_ALONE);
    this.#exclusive = suspect?.[0] ?? null;
    for (const entry of suspect === undefined ? waiting : [suspect]) this.#send(...entry);
  }

  #recover(cause: string): void {
    if (this.#options.trial) {
      this.#end(new CotlabError(cause));
      return;
    }
    const crashing = (when: string) =>
      new CotlabError(`llama.cpp crashes ${when} (${cause}).\nRun \`cotlab doctor\`, or try --gpu off.`);
    const first = this.#pending.get(this.#firstId);
    if (first !== undefined) {
      this.#pending.delete(this.#firstId);
      if (first.crashes + 1 < MAX_CRASHES) this.#start(first.resolve, first.reject, first.crashes + 1);
      else first.reject(crashing("while it starts"));
      return;
    }
    const sent = [...this.#pending].filter(([, pending]) => pending.sent);
    const active = sent.filter(([, pending]) => pending.active);
    const suspects = active.length > 0 ? active : sent;
    // The system kills a process that runs out of memory, and CUDA aborts it.
    const outOfMemory = /^SIGKILL|out of memory/i.test(cause);
    if (outOfMemory && suspects.length > 1 && suspects.some(([, { crashes }]) => crashes > 0)) this.#setbacks++;
    for (const [, pending] of sent) Object.assign(pending, { sent: false, active: false });
    for (const [id, pending] of suspects) {
      if (++pending.crashes < MAX_CRASHES) continue;
      this.#pending.delete(id);
      this.#failuresInARow++;
      pending.reject(new CallError(`llama.cpp crashed on this call ${MAX_CRASHES} times (${cause}).`));
    }
    if (this.#failuresInARow >= MAX_FAILURES_IN_A_ROW) this.#end(crashing("on every call"));
    else if (this.#pending.size > 0) {
      this.#options.progress.note(`The engine's process died (${cause}). Starting it again; no finished call is lost.`);
      this.#start();
    }
  }

  #end(error: Error): void {
    this.#ended ??= error;
    const pending = [...this.#pending.values()];
    this.#pending.clear();
    for (const { reject } of pending) reject(error);
    this.#holdParent();
    this.#child?.kill("SIGKILL");
  }

  /** An idle engine does not keep a script from ending. The child then ends with it. */
  #holdParent(): void {
    const child = this.#child;
    const stderr = child?.stderr instanceof Socket ? child.stderr : null;
    for (const handle of [child, child?.channel, stderr]) {
      if (this.#pending.size > 0 || this.#ended !== null) handle?.ref();
      else handle?.unref();
    }
  }
}
