// Where Spark leaves an order open, it shows that of a JVM hash table. Following it gives Spark's answers on small groups.

import { viewOfText } from '../../columnar/text-builder.js';
import { type DataType, isFloating } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { murmurBytes, murmurWords } from '../system/murmur.js';

const longHash = (value: bigint) => Number(BigInt.asIntN(32, value ^ (value >> 32n)));

/** Java's hashCode, for numbers, times and strings. Other values all get 0, and so stay in their input order. */
function hashCode(value: Value, type: DataType): number {
  if (typeof value === 'string') return murmurBytes(viewOfText(value), 0, Buffer.byteLength(value), 42);
  if (typeof value === 'boolean') return value ? 1231 : 1237;
  if (typeof value === 'bigint') return type.kind === 'decimal' ? 0 : longHash(value);
  if (typeof value !== 'number') return 0;
  if (!isFloating(type)) return value;
  return type.kind === 'float'
    ? new Int32Array(Float32Array.of(value).buffer)[0]
    : longHash(new BigInt64Array(Float64Array.of(value).buffer)[0]);
}

/** Scala hashes numbers by value, whatever their type. */
function scalaHash(value: Value, type: DataType): number {
  if (typeof value !== 'number' && typeof value !== 'bigint') return hashCode(value, type);
  if ((Number(value) | 0) === Number(value) && type.kind !== 'decimal') return Number(value);
  return hashCode(value, Math.fround(Number(value)) === value ? { kind: 'float' } : type);
}

function capacityFor(count: number, initial: number, loadFactor: number): number {
  let capacity = initial;
  while (count > capacity * loadFactor) capacity *= 2;
  return capacity;
}

/** Orders the values as scala.collection.mutable.HashSet would list them. */
export function inSetOrder(values: readonly Value[], type: DataType): Value[] {
  const mask = capacityFor(values.length + 1, 16, 0.75) - 1;
  return values
    .map((value) => {
      const hash = scalaHash(value, type);
      return { value, spread: hash ^ (hash >>> 16) };
    })
    .sort((a, b) => (a.spread & mask) - (b.spread & mask) || a.spread - b.spread)
    .map(({ value }) => value);
}

/** The slot in which Spark's own hash map, when it has `keyCount` keys, first looks for a value. */
export const slotOf = (value: Value, type: DataType, keyCount: number) =>
  murmurWords([hashCode(value, type)], 0) & (capacityFor(keyCount, 64, 0.7) - 1);
