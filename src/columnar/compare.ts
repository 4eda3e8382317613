// Compares two rows of one vector where they lie, in the order of SQL.
import { type DataType, isFloating } from '../core/types.js';
import { compareDoubles } from '../core/values.js';
import { arena } from './allocator.js';
import { asInt32, viewOf } from './select.js';
import { baseOf, type FlatVector, limbsOf, storedChildTypes, type Vector } from './vector.js';

export type RowComparator = (a: number, b: number) => number;

function compareTexts(bytes: DataView, aStart: number, aEnd: number, bStart: number, bEnd: number): number {
  const length = Math.min(aEnd - aStart, bEnd - bStart);
  let done = 0;
  while (done + 4 <= length && bytes.getInt32(aStart + done, true) === bytes.getInt32(bStart + done, true)) done += 4;
  for (; done < length; done++) {
    const order = bytes.getUint8(aStart + done) - bytes.getUint8(bStart + done);
    if (order !== 0) return order;
  }
  return aEnd - aStart - (bEnd - bStart);
}

function compareLimbs(limbs: Int32Array, a: number, b: number): number {
  if (limbs[a + 3] !== limbs[b + 3]) return limbs[a + 3] < limbs[b + 3] ? -1 : 1;
  for (let i = 2; i >= 0; i--)
    if (limbs[a + i] !== limbs[b + i]) return limbs[a + i] >>> 0 < limbs[b + i] >>> 0 ? -1 : 1;
  return 0;
}

function flatComparator(vector: FlatVector, type: DataType): RowComparator {
  switch (vector.form) {
    case 'number': {
      const { values } = vector;
      if (isFloating(type)) return (a, b) => compareDoubles(values[a], values[b]);
      return (a, b) => (values[a] < values[b] ? -1 : values[a] > values[b] ? 1 : 0);
    }
    case 'wide': {
      const limbs = limbsOf(vector);
      return (a, b) => compareLimbs(limbs, a * 4, b * 4);
    }
    case 'text': {
      const { offsets } = vector;
      const bytes = viewOf(vector.bytes);
      return (a, b) => compareTexts(bytes, offsets[a], offsets[a + 1], offsets[b], offsets[b + 1]);
    }
    case 'list': {
      const { offsets } = vector;
      const compare = nullsFirstComparator(vector.elements, storedChildTypes(type)[0]);
      return (a, b) => {
        for (let i = offsets[a], j = offsets[b]; i < offsets[a + 1] && j < offsets[b + 1]; i++, j++) {
          const order = compare(i, j);
          if (order !== 0) return order;
        }
        return offsets[a + 1] - offsets[a] - (offsets[b + 1] - offsets[b]);
      };
    }
    case 'struct': {
      const fields = storedChildTypes(type).map((child, i) => nullsFirstComparator(vector.fields[i], child));
      return (a, b) => {
        for (let i = 0; i < fields.length; i++) {
          const order = fields[i](a, b);
          if (order !== 0) return order;
        }
        return 0;
      };
    }
  }
}

/** NULL comes before every value. */
export function nullsFirstComparator(vector: Vector, type: DataType): RowComparator {
  const { nulls } = baseOf(vector);
  const present = flatComparator(baseOf(vector), type);
  const compare: RowComparator = nulls
    ? (a, b) => (nulls[a] || nulls[b] ? nulls[b] - nulls[a] : present(a, b))
    : present;
  if (vector.form !== 'indexed') return compare;
  const rows = asInt32(vector.rows, arena);
  return (a, b) => (rows[a] === rows[b] ? 0 : compare(rows[a], rows[b]));
}
