// Shares the checking of file versions between queries.
import { setImmediate } from 'node:timers/promises';
import { LruMap } from '../core/lru.js';

const MAX_TRUSTED_PATHS = 1000;

export class Listings {
  readonly #notYetStarted = new Map<string, Promise<unknown>>();
  readonly #latest = new LruMap<string, Readonly<{ startedAt: number; found: unknown }>>(MAX_TRUSTED_PATHS);
  #distrustedAt = 0;

  /** Callers with one key share a look only if it starts after they all asked, or was made within `trustSeconds`. */
  share<T>(key: string, trustSeconds: number, look: () => Promise<T>): Promise<T> {
    const latest = this.#latest.get(key);
    if (latest && latest.startedAt > this.#distrustedAt && performance.now() - latest.startedAt < trustSeconds * 1000)
      return Promise.resolve(latest.found as T);
    if (!this.#notYetStarted.has(key)) this.#notYetStarted.set(key, this.#start(key, look));
    return this.#notYetStarted.get(key) as Promise<T>;
  }

  /** Called when files are known to have changed, so that no earlier listing is used again. */
  distrust(): void {
    this.#distrustedAt = performance.now();
  }

  async #start(key: string, look: () => Promise<unknown>): Promise<unknown> {
    await setImmediate();
    this.#notYetStarted.delete(key);
    const startedAt = performance.now();
    return this.#latest.set(key, { startedAt, found: await look() }).found;
  }
}
