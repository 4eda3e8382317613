// The versions that a store has given to its tables. A version names the opening of the store that made it, and counts
// that opening's commits. A restored backup numbers new rows as the original did, so cached blocks that are found on
// disk are trusted only if their version is in this history.

import { randomBytes } from 'node:crypto';
import type { Store } from './store.js';

export type HistoryRow = Readonly<{ writer: string; position: number; last_commit: number }>;

/** The blocks of older writers are computed again. */
const MAX_WRITERS = 1000;

export const putHistoryRow = (store: Store, { writer, position, last_commit }: HistoryRow) =>
  store.run('REPLACE INTO history VALUES (?, ?, ?)', writer, position, last_commit);

export class History {
  readonly #rows = new Map<string, HistoryRow>();
  #own: HistoryRow;

  /** A temporary store has no past, and records nothing. */
  constructor(private readonly store?: Store) {
    const rows = store?.all<HistoryRow>('SELECT * FROM history ORDER BY position') ?? [];
    for (const row of rows) this.#rows.set(row.writer, row);
    this.#own = { writer: randomBytes(6).toString('hex'), position: (rows.at(-1)?.position ?? 0) + 1, last_commit: 0 };
  }

  /** Call it within the transaction that makes the version. */
  newVersion(): string {
    const own = { ...this.#own, last_commit: this.#own.last_commit + 1 };
    this.#own = own;
    this.#rows.set(own.writer, own);
    if (own.last_commit === 1) this.store?.run('DELETE FROM history WHERE position <= ?', own.position - MAX_WRITERS);
    if (this.store) putHistoryRow(this.store, own);
    return `${own.writer}-${own.last_commit}`;
  }

  has(version: string): boolean {
    const [writer, commit] = version.split('-');
    return Number(commit) <= (this.#rows.get(writer)?.last_commit ?? 0);
  }

  rows(): HistoryRow[] {
    return [...this.#rows.values()];
  }
}
