// Compares two rows by their keys.
import { arena } from '../../columnar/allocator.js';
import { compareBytes } from '../../columnar/bytes.js';
import { flatten } from '../../columnar/select.js';
import { readerOf } from '../../columnar/values.js';
import type { FlatVector, Vector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import { comparatorOf, compareDoubles } from '../../core/values.js';
import type { SortKey } from '../../logical/expression.js';

export type RowComparator = (a: number, b: number) => number;

function presentComparator(vector: FlatVector, type: DataType): RowComparator {
  if (vector.form === 'number') return (a, b) => compareDoubles(vector.values[a], vector.values[b]);
  if (vector.form === 'text') {
    const { bytes, offsets } = vector;
    return (a, b) => compareBytes(bytes, offsets[a], offsets[a + 1], bytes, offsets[b], offsets[b + 1]);
  }
  const [read, compare] = [readerOf(vector, type), comparatorOf(type)];
  const values = Array.from({ length: vector.length }, (_, row) => read(row));
  return (a, b) => compare(values[a], values[b]);
}

function keyComparator(vector: FlatVector, { expr, ascending, nullsFirst }: SortKey): RowComparator {
  const present = presentComparator(vector, expr.type);
  const directed: RowComparator = ascending ? present : (a, b) => present(b, a);
  const { nulls } = vector;
  return nulls
    ? (a, b) => (nulls[a] || nulls[b] ? (nulls[b] - nulls[a]) * (nullsFirst ? 1 : -1) : directed(a, b))
    : directed;
}

/** Compares rows by the values of their keys. */
export function rowComparator(vectors: readonly Vector[], keys: readonly SortKey[]): RowComparator {
  const comparators = vectors.map((vector, i) => keyComparator(flatten(vector, arena), keys[i]));
  return (a, b) => {
    for (const compare of comparators) {
      const order = compare(a, b);
      if (order !== 0) return order;
    }
    return 0;
  };
}
