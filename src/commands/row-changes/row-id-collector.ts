// Gathers the ids of the rows that a statement finds. They may come in any order, and more than once.

import { readerOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import { NumberList } from '../../core/number-list.js';
import { type RowSet, RowSetBuilder, sizeOf } from '../../core/row-set.js';
import { DOUBLE } from '../../core/types.js';
import type { RowIds } from '../../tables/row-ids.js';

/** Runs of consecutive numbers, in the order in which they came. */
type Runs = Readonly<{ firsts: NumberList; ends: NumberList }>;

export const countOf = (ids: RowIds) => [...ids.values()].reduce((sum, numbers) => sum + sizeOf(numbers), 0);

/** The starts and the ends can be sorted apart, since that changes neither which numbers are covered nor how often. */
function unionOf(runs: Runs): RowSet {
  const firsts = runs.firsts.toArray().sort();
  const ends = runs.ends.toArray().sort();
  const union = new RowSetBuilder();
  for (let run = 0; run < firsts.length; run++) union.add(Math.max(firsts[run], ends[run - 1] ?? 0), ends[run]);
  return union.build();
}

export class RowIdCollector {
  /** Counts a row each time that it was added. */
  addedCount = 0;
  readonly #bySeries = new Map<number, Runs>();

  /** The batch's first two columns are the series and the number. */
  addRows({ rowCount, columns }: Batch, isWanted: (row: number) => boolean = () => true): void {
    const seriesAt = readerOf(columns[0], DOUBLE);
    const numberAt = readerOf(columns[1], DOUBLE);
    for (let row = 0; row < rowCount; row++)
      if (isWanted(row)) this.#add(seriesAt(row) as number, numberAt(row) as number);
  }

  /** In the order of the table's rows. */
  build(): RowIds {
    const sorted = [...this.#bySeries].sort(([a], [b]) => a - b);
    return new Map(sorted.map(([seriesId, runs]) => [seriesId, unionOf(runs)]));
  }

  #add(seriesId: number, number: number): void {
    this.addedCount++;
    let runs = this.#bySeries.get(seriesId);
    if (!runs) {
      runs = { firsts: new NumberList(), ends: new NumberList() };
      this.#bySeries.set(seriesId, runs);
    }
    const { firsts, ends } = runs;
    if (ends.fromEnd(-1) === number) ends.setFromEnd(-1, number + 1);
    else {
      firsts.push(number);
      ends.push(number + 1);
    }
  }
}
