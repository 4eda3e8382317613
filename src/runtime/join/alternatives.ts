// Joins on an OR of keys. Each probe row has an id for each alternative, and a pair comes from the first that it meets.

import { scratch } from '../../columnar/allocator.js';
import { NOT_FOUND } from '../../columnar/text-set.js';
import type { PairCursor, Pairs } from './join-pairs.js';
import { MatchCursor } from './join-pairs.js';
import type { JoinTable } from './join-table.js';

export class AlternativesCursor implements PairCursor {
  readonly #cursor: MatchCursor;
  /** Row by row, the id of each alternative. */
  readonly #interleaved: Int32Array;

  /** As with the other cursors, setting a row of `open` to NOT_FOUND skips the rest of its pairs. */
  constructor(
    private readonly open: Int32Array,
    private readonly ids: readonly Int32Array[],
    private readonly table: JoinTable,
  ) {
    const count = ids.length;
    this.#interleaved = scratch.allocate(Int32Array, open.length * count);
    for (const [i, own] of ids.entries())
      for (let row = 0; row < open.length; row++) this.#interleaved[row * count + i] = own[row];
    this.#cursor = new MatchCursor(this.#interleaved, table);
  }

  get isDone(): boolean {
    return this.#cursor.isDone;
  }

  next(capacity: number): Pairs {
    const { ids, open } = this;
    const idsOfRows = this.table.idsOfRows!;
    const current = Math.floor(this.#cursor.row / ids.length);
    if (open[current] === NOT_FOUND)
      this.#interleaved.fill(NOT_FOUND, current * ids.length, (current + 1) * ids.length);
    const { probeRows, buildRows } = this.#cursor.next(capacity);
    let count = 0;
    for (let pair = 0; pair < probeRows.length; pair++) {
      const row = (probeRows[pair] / ids.length) | 0;
      const buildRow = buildRows[pair];
      let first = 0;
      while (ids[first][row] === NOT_FOUND || ids[first][row] !== idsOfRows[first][buildRow]) first++;
      if (row * ids.length + first !== probeRows[pair]) continue;
      probeRows[count] = row;
      buildRows[count++] = buildRow;
    }
    return { probeRows: probeRows.subarray(0, count), buildRows: buildRows.subarray(0, count) };
  }
}
