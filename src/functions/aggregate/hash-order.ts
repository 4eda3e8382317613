// Where Spark leaves an order open, it shows that of a JVM hash table. Following it gives Spark's answers on small groups.
import { scratch } from '../../columnar/allocator.js';
import { sortedInLists } from '../../columnar/radix-sort.js';
import { flatten, gather, pick, rowsInBase, viewOf } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { ListVector, NumberVector, TextVector, Vector, WideVector } from '../../columnar/vector.js';
import { baseOf, isDictionary, listVector, numberVector } from '../../columnar/vector.js';
import { integerWords, signWords } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { BIGINT, INT, isBigValued, isFloating, isNumberLike } from '../../core/types.js';
import { murmurBytes, murmurWords } from '../system/murmur.js';

const float = new Float32Array(1);
const floatBits = new Int32Array(float.buffer);
const double = new Float64Array(1);
const doubleBits = new Int32Array(double.buffer);

function floatingHash(value: number, isFloat: boolean): number {
  if (Number.isNaN(value)) return isFloat ? 0x7fc00000 : 0x7ff80000;
  float[0] = value;
  double[0] = value;
  return isFloat ? floatBits[0] : doubleBits[0] ^ doubleBits[1];
}

function hashStrings(start: number, end: number, _: number, texts: TextVector, rows: Int32Array, hashes: Int32Array) {
  const { offsets } = texts;
  const bytes = viewOf(texts.bytes);
  for (let i = start; i < end; i++) hashes[i] = murmurBytes(bytes, offsets[rows[i]], offsets[rows[i] + 1], 42);
  return 0;
}

/**
 * Java's hashCode for numbers, times and strings. With `byValue` it is Scala's, in which equal numbers of all types
 * hash alike. Other values all get 0, and so stay in their input order.
 */
export function hashCodes(vector: Vector, type: DataType, byValue: boolean): Int32Array {
  if (isDictionary(vector)) return pick(hashCodes(vector.base, type, byValue), vector.rows, scratch);
  const { length } = vector;
  const hashes = scratch.allocate(Int32Array, length).fill(0);
  if (type.kind === 'string') inSlices(hashStrings, length, baseOf(vector) as TextVector, rowsInBase(vector), hashes);
  if (!isNumberLike(type) || type.kind === 'decimal') return hashes;
  const flat = flatten(vector) as NumberVector | WideVector;
  if (type.kind === 'boolean' || isFloating(type)) {
    const { values } = flat as NumberVector;
    for (let row = 0; row < length; row++) {
      const value = values[row];
      if (type.kind === 'boolean') hashes[row] = value ? 1231 : 1237;
      else if (byValue && (value | 0) === value) hashes[row] = value;
      else hashes[row] = floatingHash(value, type.kind === 'float' || (byValue && Math.fround(value) === value));
    }
    return hashes;
  }
  const [low, high = signWords(low)] = integerWords(flat, BIGINT);
  const isLong = isBigValued(type);
  for (let row = 0; row < length; row++) {
    const isInt = !isLong || (byValue && high[row] === low[row] >> 31);
    hashes[row] = isInt ? low[row] : low[row] ^ high[row];
  }
  return hashes;
}

function capacityFor(count: number, initial: number, loadFactor: number): number {
  let capacity = initial;
  while (count > capacity * loadFactor) capacity *= 2;
  return capacity;
}

/** A set lists its values by bucket, which is the low bits of a hash, and in a bucket by the whole hash. */
function rankHashes(start: number, end: number, _: number, offsets: Int32Array, hashes: Int32Array): number {
  for (let row = start; row < end; row++) {
    const bucketBits = 31 - Math.clz32(capacityFor(offsets[row + 1] - offsets[row] + 1, 16, 0.75));
    for (let at = offsets[row]; at < offsets[row + 1]; at++) {
      const spread = hashes[at] ^ (hashes[at] >>> 16);
      hashes[at] = ((spread << (32 - bucketBits)) | ((spread ^ SIGN) >>> bucketBits)) ^ SIGN;
    }
  }
  return 0;
}

const SIGN = 1 << 31;

/** Orders the elements of each list as scala.collection.mutable.HashSet would list them. */
export function inSetOrder({ offsets, elements, length }: ListVector, type: DataType): ListVector {
  const ranks = hashCodes(elements, type, true);
  inSlices(rankHashes, length, offsets, ranks);
  const order = sortedInLists(
    offsets,
    [numberVector(ranks)],
    [{ expr: { type: INT }, ascending: true, nullsFirst: true }],
  );
  return listVector(offsets, gather([elements], order)[0]);
}

/** The slot in which Spark's own hash map, when it has `keyCount` keys, first looks for a value with this hashCode. */
export const slotOf = (hashCode: number, keyCount: number) =>
  murmurWords([hashCode], 0) & (capacityFor(keyCount, 64, 0.7) - 1);
