// Deletes the files that a commit retired, once nobody who began before it can be reading them.

import { forgetFile } from '../sources/per-file.js';
import type { Catalog } from './catalog.js';

export class RetiredFiles {
  /** How many commits have retired files. While it stays the same, every file that was live still is. */
  commitCount = 0;
  readonly #holds = new Map<object, Readonly<{ ended: Promise<void>; end(): void }>>();

  constructor(private readonly catalog: Catalog) {}

  /** Keeps every file that is live now, or will be, until the holder is released. */
  hold(holder: object): void {
    if (this.#holds.has(holder)) return;
    let end = () => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#holds.set(holder, { ended, end });
  }

  release(holder: object): void {
    this.#holds.get(holder)?.end();
    this.#holds.delete(holder);
  }

  add(names: readonly string[]): void {
    if (names.length === 0) return;
    this.commitCount++;
    const { store } = this.catalog;
    void this.presentHoldsEnded().then(() => {
      store.deleteFiles(names);
      for (const name of names) forgetFile(store.dataPath(name));
    });
  }

  /** When it resolves, the files that have been retired so far are gone. */
  presentHoldsEnded(): Promise<unknown> {
    return Promise.all([...this.#holds.values()].map(({ ended }) => ended));
  }
}
