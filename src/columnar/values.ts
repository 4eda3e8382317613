// Between vectors and single values.
import { isAscii } from 'node:buffer';
import { BYTES_PER_ELEMENT, guardHeap } from '../core/heap-guard.js';
import { type DataType, isBigValued, isFloating, isText } from '../core/types.js';
import { bufferOf } from '../core/value-text.js';
import type { Value } from '../core/values.js';
import { scratch, tabulate } from './allocator.js';
import {
  type Batch,
  type FlatVector,
  indexedVector,
  listVector,
  type Nulls,
  numberVector,
  readWide,
  storedChildTypes,
  structVector,
  type TextVector,
  textVector,
  type Vector,
  wideVector,
  writeWide,
} from './vector.js';

export type Reader = (row: number) => Value;

/** Decoding all of a vector pays off when at least one row in this many is read. */
const WHOLE_DECODE_RATIO = 8;
const MAX_WHOLE_DECODE_BYTES = 64 << 20;

const encoder = new TextEncoder();

function stringReader({ offsets, bytes, length }: TextVector, expectedReads: number): Reader {
  const buffer = bufferOf(bytes);
  const first = offsets[0];
  const used = buffer.subarray(first, offsets[length]);
  if (expectedReads * WHOLE_DECODE_RATIO < length || used.length > MAX_WHOLE_DECODE_BYTES || !isAscii(used)) {
    return (row) => buffer.toString('utf8', offsets[row], offsets[row + 1]);
  }
  const text = used.toString('latin1');
  return (row) => text.slice(offsets[row] - first, offsets[row + 1] - first);
}

function presentReader(vector: FlatVector, type: DataType, expectedReads: number): Reader {
  switch (vector.form) {
    case 'number': {
      const { values } = vector;
      if (type.kind === 'boolean') return (row) => values[row] !== 0;
      if (isBigValued(type)) return (row) => BigInt(values[row]);
      // An integer lane may hold the -0 of a product.
      return isFloating(type) ? (row) => values[row] : (row) => values[row] | 0;
    }
    case 'wide':
      return (row) => readWide(vector.words, row);
    case 'text':
      if (type.kind === 'string') return stringReader(vector, expectedReads);
      return (row) => vector.bytes.slice(vector.offsets[row], vector.offsets[row + 1]);
    case 'list': {
      const { offsets } = vector;
      const element = readerOf(vector.elements, storedChildTypes(type)[0], expectedReads);
      return (row) => {
        const list: Value[] = [];
        for (let at = offsets[row]; at < offsets[row + 1]; at++) {
          const value = element(at);
          guardHeap(BYTES_PER_ELEMENT + (typeof value === 'string' ? value.length : 0));
          list.push(value);
        }
        return list;
      };
    }
    case 'struct': {
      const fields = storedChildTypes(type).map((child, i) => readerOf(vector.fields[i], child, expectedReads));
      return (row) => fields.map((read) => read(row));
    }
  }
}

/** The values that it gives stay valid after the vector's memory is reused. */
export function readerOf(vector: Vector, type: DataType, expectedReads = vector.length): Reader {
  if (vector.form === 'indexed') {
    const { rows } = vector;
    const read = readerOf(vector.base, type, expectedReads);
    return (row) => read(rows[row]);
  }
  const { nulls } = vector;
  const read = presentReader(vector, type, expectedReads);
  return nulls ? (row) => (nulls[row] ? null : read(row)) : read;
}

function offsetsOf(lengths: readonly number[]): Int32Array {
  const offsets = new Int32Array(lengths.length + 1);
  for (let i = 0; i < lengths.length; i++) offsets[i + 1] = offsets[i] + lengths[i];
  return offsets;
}

/** Encoding all strings in one call is several times faster, and for ASCII their lengths give the offsets. */
function asciiOf(values: readonly (string | null)[], nulls: Nulls): TextVector | undefined {
  const offsets = offsetsOf(values.map((value) => value?.length ?? 0));
  const length = offsets[values.length];
  if (length < 0 || length > MAX_WHOLE_DECODE_BYTES) return undefined;
  const bytes = new Uint8Array(length);
  return encoder.encodeInto(values.join(''), bytes).read === length ? textVector(offsets, bytes, nulls) : undefined;
}

function textOf(values: readonly (string | Uint8Array | null)[], nulls: Nulls): TextVector {
  const offsets = offsetsOf(values.map((value) => (value === null ? 0 : Buffer.byteLength(value))));
  const bytes = new Uint8Array(offsets[values.length]);
  const buffer = bufferOf(bytes);
  values.forEach((value, row) => {
    if (typeof value === 'string') buffer.write(value, offsets[row]);
    else if (value) bytes.set(value, offsets[row]);
  });
  return textVector(offsets, bytes, nulls);
}

function numbersOf(values: readonly Value[], type: DataType, nulls: Nulls): FlatVector {
  const numbers = new Float64Array(values.length);
  let largest = 0;
  for (let row = 0; row < values.length; row++) {
    numbers[row] = Number(values[row]);
    largest = Math.max(largest, Math.abs(numbers[row]));
  }
  if (isFloating(type)) return numberVector(numbers, nulls);
  if (type.kind === 'boolean') return numberVector(new Uint8Array(numbers), nulls);
  if (largest < 2 ** 31 || !isBigValued(type)) return numberVector(new Int32Array(numbers), nulls);
  if (largest <= Number.MAX_SAFE_INTEGER) return numberVector(numbers, nulls);
  const words = new BigInt64Array(values.length * 2);
  for (let row = 0; row < values.length; row++) writeWide(words, row, (values[row] as bigint | null) ?? 0n);
  return wideVector(words, nulls);
}

/** Builds a vector on the heap, in the narrowest lane that holds the values. */
export function vectorOf(values: readonly Value[], type: DataType): FlatVector {
  const nulls = values.includes(null)
    ? tabulate(Uint8Array, values.length, (row) => Number(values[row] === null))
    : null;
  const texts = values as readonly (string | null)[];
  if (isText(type)) return (type.kind === 'string' && asciiOf(texts, nulls)) || textOf(texts, nulls);
  const nested = values as readonly (readonly Value[] | null)[];
  if (type.kind === 'array' || type.kind === 'map') {
    const elements = vectorOf(
      nested.flatMap((list) => list ?? []),
      storedChildTypes(type)[0],
    );
    return listVector(offsetsOf(nested.map((list) => list?.length ?? 0)), elements, nulls);
  }
  if (type.kind !== 'struct' && type.kind !== 'calendarInterval') return numbersOf(values, type, nulls);
  const fields = storedChildTypes(type).map((child, i) =>
    vectorOf(
      nested.map((row) => row?.[i] ?? null),
      child,
    ),
  );
  return structVector(values.length, fields, nulls);
}

/** Repeats the only row of `single`, in scratch space. */
export const repeated = (single: FlatVector, length: number): Vector =>
  indexedVector(single, scratch.allocate(Uint8Array, length).fill(0));

export const batchOf = (rows: readonly (readonly Value[])[], types: readonly DataType[]): Batch => ({
  rowCount: rows.length,
  columns: types.map((type, i) =>
    vectorOf(
      rows.map((row) => row[i]),
      type,
    ),
  ),
});

export function rowsOf(batch: Batch, types: readonly DataType[]): Value[][] {
  const readers = batch.columns.map((column, i) => readerOf(column, types[i]));
  return Array.from({ length: batch.rowCount }, (_, row) => readers.map((read) => read(row)));
}
