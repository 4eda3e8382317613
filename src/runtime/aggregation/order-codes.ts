// A number for each value, such that a greater value never has a lesser number. Comparing those settles most
// comparisons without a look at the values, which may lie anywhere in memory.
import { scratch } from '../../columnar/allocator.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { bit } from '../../columnar/loops.js';
import { BatchRoom } from '../../columnar/room.js';
import { fieldsOf, flatten, nullsOf, rowsInBase, tightLists, viewOf } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { NumberLane, TextVector, Vector } from '../../columnar/vector.js';
import { baseOf, indexesOf, isDictionary, isShared, numberVector, storedChildTypes } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { INT, isFloating, isNumberLike } from '../../core/types.js';
import { Memo } from '../kernels/memos.js';

const MAX_REFERENCE_BYTES = 63;
/** The reference is the best of about this many values. */
const SAMPLE_ROWS = 256;
/** Coding a shared dictionary's entries in their order costs about this many times less than coding scattered ones. */
const ENTRIES_PER_ROW = 16;

/**
 * The code of a text is where it first differs from the reference, and its three bytes from there on. So codes are
 * finest near the reference, however long a prefix the texts share.
 */
function codeTexts(
  start: number,
  end: number,
  _: number,
  bytes: DataView,
  offsets: Int32Array,
  rows: Int32Array,
  reference: DataView,
  codes: Int32Array,
): number {
  const referenceLength = reference.byteLength;
  for (let i = start; i < end; i++) {
    const first = offsets[rows[i]];
    const length = offsets[rows[i] + 1] - first;
    const most = Math.min(length, referenceLength);
    let same = 0;
    while (same + 4 <= most && bytes.getInt32(first + same, true) === reference.getInt32(same, true)) same += 4;
    while (same < most && bytes.getUint8(first + same) === reference.getUint8(same)) same++;
    let next = 0;
    if (same + 4 <= length) next = bytes.getInt32(first + same) >>> 8;
    else for (let at = same; at < same + 3; at++) next = (next << 8) | (at < length ? bytes.getUint8(first + at) : 0);
    const isGreater = same < most ? bit(next >>> 16 > reference.getUint8(same)) : 0;
    codes[i] = ((same + isGreater * 2 * (MAX_REFERENCE_BYTES - same)) << 24) | next;
  }
  return 0;
}

function lowerWhere(start: number, end: number, _: number, flags: Uint8Array, codes: Float64Array): number {
  for (let row = start; row < end; row++) if (flags[row] !== 0) codes[row] = Number.NEGATIVE_INFINITY;
  return 0;
}

function asDoubles(numbers: NumberLane, mayShare: boolean): Float64Array {
  if (mayShare && numbers instanceof Float64Array) return numbers;
  const doubles = scratch.allocate(Float64Array, numbers.length);
  doubles.set(numbers);
  return doubles;
}

export class OrderCodes {
  /** Two equal codes below this magnitude stand for equal values. */
  readonly exactBound: number;
  #reference: DataView | undefined;
  #rowCount = 0;
  readonly #memo = new Memo(INT, true);
  /** A nested value has the code of its first part. */
  #firstPart: OrderCodes | undefined;

  /** `sign` is 1 if great values are sought, and -1 for small ones. */
  constructor(
    private readonly type: DataType,
    private readonly sign: number,
  ) {
    this.exactBound = isFloating(type) ? Number.POSITIVE_INFINITY : isNumberLike(type) ? 2 ** 53 : 0;
  }

  /** NaN has itself as its code, which counts as infinity. The code of a NULL is arbitrary. */
  codesOf(vector: Vector, mayShare = true): Float64Array {
    const { form } = baseOf(vector);
    if (form === 'text') return asDoubles(approximated(this.#textCodes(vector)).values, false);
    if (form === 'number' || form === 'wide') return asDoubles(approximated(vector).values, mayShare);
    if (form === 'struct') {
      const [first] = fieldsOf(vector);
      return first ? this.#partCodes(first) : scratch.allocate(Float64Array, vector.length).fill(0);
    }
    const { offsets, elements } = tightLists(vector);
    const codes = scratch.allocate(Float64Array, vector.length).fill(Number.NEGATIVE_INFINITY);
    const elementCodes = elements.length > 0 ? this.#partCodes(elements) : codes;
    for (let row = 0; row < codes.length; row++)
      if (offsets[row] < offsets[row + 1]) codes[row] = elementCodes[offsets[row]];
    return codes;
  }

  #partCodes(parts: Vector): Float64Array {
    this.#firstPart ??= new OrderCodes(storedChildTypes(this.type)[0], this.sign);
    const nulls = nullsOf(parts);
    const codes = this.#firstPart.codesOf(parts, false);
    if (nulls) inSlices(lowerWhere, codes.length, nulls, codes);
    return codes;
  }

  #textCodes(vector: Vector): Vector {
    this.#reference ??= this.#referenceFor(vector);
    const compute = (texts: Vector) => {
      const { bytes, offsets } = baseOf(texts) as TextVector;
      const codes = scratch.allocate(Int32Array, texts.length);
      inSlices(codeTexts, texts.length, viewOf(bytes), offsets, rowsInBase(texts), this.#reference!, codes);
      return numberVector(codes);
    };
    this.#rowCount += vector.length;
    const entryCount = baseOf(vector).length;
    const hasEarnedAll = isShared(vector) && this.#rowCount * ENTRIES_PER_ROW >= entryCount;
    if (hasEarnedAll || isDictionary(vector)) return this.#memo.resultsOf(vector, true, new BatchRoom(false), compute);
    // Copying scattered entries in one tight loop lets their cache misses overlap.
    return compute(isShared(vector) ? flatten(vector) : vector);
  }

  #referenceFor(vector: Vector): DataView {
    const compare = rowOrderOf(vector, vector, this.type);
    let best = 0;
    for (let row = 0; row < vector.length; row += Math.ceil(vector.length / SAMPLE_ROWS))
      if (this.sign * compare(row, best) > 0) best = row;
    const { bytes, offsets } = baseOf(vector) as TextVector;
    const entry = indexesOf(vector)?.[best] ?? best;
    return viewOf(bytes.slice(offsets[entry], Math.min(offsets[entry + 1], offsets[entry] + MAX_REFERENCE_BYTES)));
  }
}
