// Bookkeeping that a statement's caller need not wait for. It is done when the event loop next turns, or at the latest
// before the next statement, which so always sees its effects.

export class Afterwork {
  readonly #pending: (() => void)[] = [];

  add(work: () => void): void {
    if (this.#pending.push(work) === 1) setImmediate(() => this.#finishUnwatched());
  }

  finish(): void {
    while (this.#pending.length > 0) this.#pending.shift()!();
  }

  #finishUnwatched(): void {
    try {
      this.finish();
    } catch {
      // No statement is there to report it to, and figures for advice are no reason to end the program.
      this.#finishUnwatched();
    }
  }
}
