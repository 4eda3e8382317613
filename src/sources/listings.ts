// Shares the checking of file versions between queries.
import { setImmediate } from 'node:timers/promises';
import { LruMap } from '../core/lru.js';
import { type ListedFile, listFiles } from './file-system.js';

const MAX_TRUSTED_PATHS = 1000;

export class Listings {
  readonly #notYetStarted = new Map<string, Promise<ListedFile[]>>();
  readonly #latest = new LruMap<string, Readonly<{ startedAt: number; files: ListedFile[] }>>(MAX_TRUSTED_PATHS);
  #distrustedAt = 0;

  /** Callers share a listing only if it starts after they all asked, or was made within `trustSeconds`. */
  list(path: string, trustSeconds: number): Promise<ListedFile[]> {
    const latest = this.#latest.get(path);
    if (latest && latest.startedAt > this.#distrustedAt && performance.now() - latest.startedAt < trustSeconds * 1000)
      return Promise.resolve(latest.files);
    if (!this.#notYetStarted.has(path)) this.#notYetStarted.set(path, this.#start(path));
    return this.#notYetStarted.get(path)!;
  }

  /** For when files are known to have changed. */
  distrust(): void {
    this.#distrustedAt = performance.now();
  }

  async #start(path: string): Promise<ListedFile[]> {
    await setImmediate();
    this.#notYetStarted.delete(path);
    const startedAt = performance.now();
    return this.#latest.set(path, { startedAt, files: await listFiles(path) }).files;
  }
}
