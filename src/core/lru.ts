/** A map that forgets its least recently used entries once they weigh more than its capacity. The newest always stays. */
export class LruMap<K, V> {
  readonly #entries = new Map<K, Readonly<{ value: V; weight: number }>>();
  #weight = 0;

  constructor(private readonly capacity: number) {}

  get(key: K): V | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.value;
  }

  delete(key: K): void {
    this.#weight -= this.#entries.get(key)?.weight ?? 0;
    this.#entries.delete(key);
  }

  set(key: K, value: V, weight = 1): V {
    this.delete(key);
    this.#entries.set(key, { value, weight });
    this.#weight += weight;
    while (this.#weight > this.capacity && this.#entries.size > 1) this.delete(this.#entries.keys().next().value!);
    return value;
  }
}
