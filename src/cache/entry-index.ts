// The entries of an engine, indexed so that a query pays only for those that share its sources.

import type { Origin } from '../logical/plan.js';
import type { Definition } from './definition.js';
import type { Entry, EntryView } from './entry.js';
import type { Sources } from './sources.js';

const firstSourceOf = ({ definition }: Entry) => definition.sources.keys().next().value!;

export class EntryIndex implements EntryView {
  readonly #byOrigin = new Map<Origin, Entry>();
  readonly #byFirstSource = new Map<string, Set<Entry>>();
  /** Counts the entries that came, went or got another definition. */
  changeCount = 0;

  get isEmpty(): boolean {
    return this.#byOrigin.size === 0;
  }

  all(): Entry[] {
    return [...this.#byOrigin.values()];
  }

  byOrigin(origin: Origin): Entry | undefined {
    return this.#byOrigin.get(origin);
  }

  within(sources: Sources): Entry[] {
    return [...sources.keys()]
      .flatMap((key) => [...(this.#byFirstSource.get(key) ?? [])])
      .filter(({ definition }) => [...definition.sources.keys()].every((key) => sources.has(key)));
  }

  add(entry: Entry): void {
    this.#byOrigin.set(entry.origin, entry);
    this.#index(entry);
  }

  remove(entry: Entry): void {
    this.#byOrigin.delete(entry.origin);
    this.#unindex(entry);
  }

  redefine(entry: Entry, definition: Definition): void {
    this.#unindex(entry);
    entry.definition = definition;
    this.#index(entry);
  }

  #index(entry: Entry): void {
    this.changeCount++;
    if (entry.definition.isSnapshot) return;
    const peers = this.#byFirstSource.get(firstSourceOf(entry)) ?? new Set<Entry>();
    this.#byFirstSource.set(firstSourceOf(entry), peers.add(entry));
  }

  #unindex(entry: Entry): void {
    this.changeCount++;
    const peers = this.#byFirstSource.get(firstSourceOf(entry));
    peers?.delete(entry);
    if (peers?.size === 0) this.#byFirstSource.delete(firstSourceOf(entry));
  }
}
