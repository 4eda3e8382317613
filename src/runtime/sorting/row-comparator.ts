// Compares two rows by their keys.
import { arena } from '../../columnar/allocator.js';
import type { RowOrder } from '../../columnar/compare-rows.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { flatten } from '../../columnar/select.js';
import type { FlatVector, Vector } from '../../columnar/vector.js';
import type { SortKey } from '../../logical/expression.js';

function keyComparator(vector: FlatVector, { expr, ascending, nullsFirst }: SortKey): RowOrder {
  const compare = rowOrderOf(vector, vector, expr.type);
  const directed: RowOrder = ascending ? compare : (a, b) => compare(b, a);
  const { nulls } = vector;
  if (!nulls || nullsFirst === ascending) return directed;
  return (a, b) => (nulls[a] || nulls[b] ? directed(b, a) : directed(a, b));
}

/** Compares rows by the values of their keys. */
export function rowComparator(vectors: readonly Vector[], keys: readonly SortKey[]): RowOrder {
  const comparators = vectors.map((vector, i) => keyComparator(flatten(vector, arena), keys[i]));
  return (a, b) => {
    for (const compare of comparators) {
      const order = compare(a, b);
      if (order !== 0) return order;
    }
    return 0;
  };
}
