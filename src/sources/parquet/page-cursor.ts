// Takes the entries of some rows out of a decoded page. Rows are asked for in ascending order.

import { firstIndexWhere } from '../../core/row-set.js';
import type { Entries } from './pages.js';
import type { Leaf } from './schema.js';
import { picked, pickValues, type StoredValues, sliceValues } from './stored-values.js';
import type { Region } from './workspace.js';

/** The rows of a row group from `first` up to `end`, or only some of them. */
export type WantedRows = Readonly<{
  first: number;
  end: number;
  /** Counted from `first`, in ascending order, and not empty. */
  rows?: Int32Array;
  /** The same rows, as a byte for each that is 1 if it is wanted. Only lists need them. */
  flags?(): Uint8Array;
}>;

/** How many of the `rows` lie before this row of the row group. */
export const countBefore = (row: number, first: number, rows: Int32Array) =>
  firstIndexWhere(rows.length, (i) => first + rows[i] >= row);

export class PageCursor {
  /** The rows from `firstRow` up to this one start in the page. Entries before them continue a row of the page before. */
  readonly endRow: number;
  #entry = 0;
  /** How many rows of the row group start before `#entry`. */
  #row: number;
  /** How many values lie before `#entry`. */
  #value = 0;

  /** `region` holds the page. */
  constructor(
    private readonly page: Entries<StoredValues>,
    private readonly firstRow: number,
    private readonly leaf: Pick<Leaf, 'definedAt'>,
    readonly region: Region,
  ) {
    const { count, repetitions } = page;
    this.endRow = firstRow + (repetitions ? region.kernels.countEqual(repetitions.byteOffset, count, 0) : count);
    this.#row = firstRow;
  }

  /** The result lies in `region` or in the page. */
  take(wanted: WantedRows, region: Region): Entries<StoredValues> {
    if (wanted.first >= this.firstRow) this.#moveTo(wanted.first);
    const firstRow = this.#row;
    const firstEntry = this.#entry;
    const firstValue = this.#value;
    this.#moveTo(wanted.end);
    const all = {
      count: this.#entry - firstEntry,
      definitions: this.page.definitions?.subarray(firstEntry, this.#entry),
      repetitions: this.page.repetitions?.subarray(firstEntry, this.#entry),
      values: sliceValues(this.page.values, firstValue, this.#value),
    };
    if (!wanted.rows) return all;
    const entries = this.#wantedEntries(all, firstRow, wanted, region);
    return entries.length === all.count ? all : this.#pick(all, entries, region);
  }

  #moveTo(wantedRow: number): void {
    const { count, definitions, repetitions } = this.page;
    const { kernels } = this.region;
    const row = Math.min(wantedRow, this.endRow);
    const start = this.#entry;
    const skippedRows = row - this.#row;
    const length = repetitions
      ? kernels.findRow(repetitions.byteOffset + start, count - start, skippedRows)
      : skippedRows;
    this.#value += definitions
      ? kernels.countEqual(definitions.byteOffset + start, length, this.leaf.definedAt)
      : length;
    this.#entry += length;
    this.#row = row;
  }

  /** `firstRow` is the first row that starts among these entries. */
  #wantedEntries(
    { count, repetitions }: Entries<unknown>,
    firstRow: number,
    wanted: WantedRows,
    region: Region,
  ): Int32Array {
    const { first, rows, flags } = wanted;
    const { kernels } = region;
    if (repetitions) {
      const entries = region.allocate(Int32Array, count);
      const firstFlag = flags!().byteOffset + firstRow - first;
      return entries.subarray(0, kernels.pickEntries(repetitions.byteOffset, count, firstFlag, entries.byteOffset));
    }
    const here = rows!.subarray(countBefore(firstRow, first, rows!), countBefore(firstRow + count, first, rows!));
    if (firstRow === first) return here;
    const entries = region.allocate(Int32Array, here.length);
    kernels.addToAll(here.byteOffset, here.length, first - firstRow, entries.byteOffset);
    return entries;
  }

  #pick(all: Entries<StoredValues>, entries: Int32Array, region: Region): Entries<StoredValues> {
    const { definitions, repetitions, values } = all;
    return {
      count: entries.length,
      definitions: definitions && picked(definitions, entries, region),
      repetitions: repetitions && picked(repetitions, entries, region),
      values: pickValues(values, definitions ? this.#valuePlaces(definitions, entries, region) : entries, region),
    };
  }

  #valuePlaces(definitions: Uint8Array, entries: Int32Array, region: Region): Int32Array {
    const places = region.allocate(Int32Array, entries.length);
    const count = region.kernels.pickPresent(
      definitions.byteOffset,
      this.leaf.definedAt,
      entries.byteOffset,
      entries.length,
      places.byteOffset,
    );
    return places.subarray(0, count);
  }
}
