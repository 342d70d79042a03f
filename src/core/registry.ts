import type { Method } from "./method.ts";
import type { Task } from "./task.ts";

/** Finds tasks and methods by what a user calls them. The runner is handed one, and knows none by name. */
export interface Registry {
  /** A name or a path. */
  findTask(spec: string): Promise<Task>;
  /** The methods that a name or a path can mean: at least one, each for other tasks. */
  findMethods(spec: string): Promise<readonly Method[]>;
  /** The built-in methods, for messages. */
  readonly methods: readonly Method[];
}

/** The tasks and methods that one paper adds. */
export interface Paper {
  readonly tasks: readonly Task[];
  readonly methods: readonly Method[];
  /** A task whose name carries parameters; undefined for any other. */
  makeTask?(spec: string): Task | undefined;
  /** A user's file or folder in a format of the paper's own; undefined for any other. */
  openTask?(path: string): Promise<Task> | undefined;
  /** A method whose name carries parameters; undefined for any other. */
  makeMethod?(spec: string): Method | undefined;
  /** How the names for `makeMethod` are written, for messages. */
  readonly methodPatterns?: readonly string[];
  /** The pinned files that its methods read, under a name for `cotlab datasets`. */
  readonly methodFiles?: Readonly<Record<string, readonly string[]>>;
}
