// Window specifications.
import type { FrameBound, WindowSpecification } from '../../logical/syntax.js';
import { type ColumnOrName, columnTerm, flat, type Several, sortItemOf, valueTerm } from './column.js';

function boundOf(offset: number): FrameBound {
  if (offset === 0) return 'CURRENT ROW';
  const side = offset < 0 ? 'PRECEDING' : 'FOLLOWING';
  return Math.abs(offset) >= Number.MAX_SAFE_INTEGER ? { side } : { side, offset: valueTerm(Math.abs(offset)) };
}

export class WindowSpec {
  constructor(readonly specification: WindowSpecification) {}

  partitionBy(...columns: Several<ColumnOrName>): WindowSpec {
    return new WindowSpec({ ...this.specification, partitionBy: flat(columns).map(columnTerm) });
  }

  orderBy(...columns: Several<ColumnOrName>): WindowSpec {
    return new WindowSpec({ ...this.specification, orderBy: flat(columns).map(sortItemOf) });
  }

  /** Offsets from the current row; negative ones precede it. */
  rowsBetween(start: number, end: number): WindowSpec {
    return new WindowSpec({ ...this.specification, frame: { unit: 'rows', start: boundOf(start), end: boundOf(end) } });
  }

  rangeBetween(start: number, end: number): WindowSpec {
    return new WindowSpec({
      ...this.specification,
      frame: { unit: 'range', start: boundOf(start), end: boundOf(end) },
    });
  }
}

/** The window of all rows, from which others are made. */
export const Window = Object.assign(new WindowSpec({ partitionBy: [], orderBy: [] }), {
  unboundedPreceding: Number.NEGATIVE_INFINITY,
  unboundedFollowing: Number.POSITIVE_INFINITY,
  currentRow: 0,
});
