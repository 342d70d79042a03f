/** Counts the cells of a pooled cache that are in use, which llama.cpp does not tell. A shared token takes one cell. */
export class Pool {
  used = 0;
  readonly #slots: { users: number }[][];

  constructor(slots: number) {
    this.#slots = Array.from({ length: slots }, () => []);
  }

  resize(slot: number, length: number): void {
    const cells = this.#slots[slot] ?? [];
    for (; cells.length < length; this.used++) cells.push({ users: 1 });
    if (cells.length > length) for (const cell of cells.splice(length)) if (--cell.users === 0) this.used--;
  }

  share(from: number, to: number): void {
    this.resize(to, 0);
    const cells = this.#slots[from] ?? [];
    for (const cell of cells) cell.users++;
    this.#slots[to] = [...cells];
  }
}
