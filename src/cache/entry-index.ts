// The entries of an engine, indexed so that a query pays only for those that share its sources.

import type { Origin } from '../logical/plan.js';
import type { Definition } from './definition.js';
import { displayNameOf, type Entry, type EntryView } from './entry.js';
import type { Sources } from './sources.js';

const firstSourceOf = ({ definition }: Entry) => definition.sources.keys().next().value!;

export class EntryIndex implements EntryView {
  readonly #byOrigin = new Map<Origin, Entry>();
  readonly #byFirstSource = new Map<string, Set<Entry>>();
  readonly #countsByName = new Map<string, number>();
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

  /** Whether another entry has the same name, in another database. */
  sharesName(entry: Entry): boolean {
    const ownCount = Number(this.byOrigin(entry.origin) === entry);
    return (this.#countsByName.get(displayNameOf(entry)) ?? 0) > ownCount;
  }

  add(entry: Entry): void {
    this.#byOrigin.set(entry.origin, entry);
    this.#countName(entry, 1);
    this.#index(entry);
  }

  remove(entry: Entry): void {
    this.#byOrigin.delete(entry.origin);
    this.#countName(entry, -1);
    this.#unindex(entry);
  }

  rename(entry: Entry, name: string): void {
    this.#countName(entry, -1);
    entry.spec = { ...entry.spec, name };
    this.#countName(entry, 1);
  }

  redefine(entry: Entry, definition: Definition): void {
    this.#unindex(entry);
    entry.definition = definition;
    this.#index(entry);
  }

  #countName(entry: Entry, change: 1 | -1): void {
    const name = displayNameOf(entry);
    const count = (this.#countsByName.get(name) ?? 0) + change;
    if (count > 0) this.#countsByName.set(name, count);
    else this.#countsByName.delete(name);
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
