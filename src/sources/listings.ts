// Shares the checking of file versions between queries.
import { setImmediate } from 'node:timers/promises';
import { LruMap } from '../core/lru.js';
import { type ListedFile, type ListRequest, listFiles } from './list-files.js';

const MAX_TRUSTED_PATHS = 1000;

export class Listings {
  readonly #notYetStarted = new Map<string, Promise<ListedFile[]>>();
  readonly #latest = new LruMap<string, Readonly<{ startedAt: number; files: ListedFile[] }>>(MAX_TRUSTED_PATHS);
  #distrustedAt = 0;

  /** Callers share a listing only if it starts after they all asked, or was made within `trustSeconds`. */
  list(request: ListRequest, trustSeconds: number): Promise<ListedFile[]> {
    const key = JSON.stringify(request);
    const latest = this.#latest.get(key);
    if (latest && latest.startedAt > this.#distrustedAt && performance.now() - latest.startedAt < trustSeconds * 1000)
      return Promise.resolve(latest.files);
    if (!this.#notYetStarted.has(key)) this.#notYetStarted.set(key, this.#start(key, request));
    return this.#notYetStarted.get(key)!;
  }

  /** Called when files are known to have changed, so that no earlier listing is used again. */
  distrust(): void {
    this.#distrustedAt = performance.now();
  }

  async #start(key: string, request: ListRequest): Promise<ListedFile[]> {
    await setImmediate();
    this.#notYetStarted.delete(key);
    const startedAt = performance.now();
    return this.#latest.set(key, { startedAt, files: await listFiles(request) }).files;
  }
}
