// Vectors and batches. They are plain data over typed arrays, so posting one whose arrays lie in the shared pool
// copies nothing. A vector does not know its logical type, and its lane never changes what it means.
import { BIGINT, CALENDAR_INTERVAL, type DataType, field, INT, structType } from '../core/types.js';

/** One byte per row, 1 for NULL; absent when no row is NULL. What a NULL row holds elsewhere is arbitrary. */
export type Nulls = Uint8Array | null;
export type NumberLane = Uint8Array | Int32Array | Float64Array;
export type Rows = Uint8Array | Uint16Array | Int32Array;

/** Booleans use bytes, FLOAT and DOUBLE use Float64Array, and all other types hold safe integers in either wider lane. */
export type NumberVector = Readonly<{ form: 'number'; length: number; nulls: Nulls; values: NumberLane }>;
/** Integers beyond 2^53, as pairs of low and high 64-bit words. */
export type WideVector = Readonly<{ form: 'wide'; length: number; nulls: Nulls; words: BigInt64Array }>;
/** Row i is `bytes` from `offsets[i]` to `offsets[i + 1]`. */
export type TextVector = Readonly<{
  form: 'text';
  length: number;
  nulls: Nulls;
  offsets: Int32Array;
  bytes: Uint8Array;
}>;
/** Arrays, and maps as arrays of two-field structs. */
export type ListVector = Readonly<{
  form: 'list';
  length: number;
  nulls: Nulls;
  offsets: Int32Array;
  elements: Vector;
}>;
export type StructVector = Readonly<{ form: 'struct'; length: number; nulls: Nulls; fields: readonly Vector[] }>;
/**
 * Marks the distinct values of a whole cached column, which all of its partitions index. They lie in the pool for as long
 * as the query runs, so operators pass codes on and never copy them. Whatever outlives the query must be flattened.
 */
export type SharedDictionary = Readonly<{
  /** Equal for two copies of one dictionary, which a message makes. */
  id: number;
  /** By code, as `valueHashes` gives them. */
  hashes: Int32Array;
  /** Whether the column has several rows for each value, so that it pays to keep a function's results by code. */
  repeats: boolean;
  /** Finds the code of a value. */
  set: TextSet;
}>;

export type FlatVector = (NumberVector | WideVector | TextVector | ListVector | StructVector) &
  Readonly<{ dictionary?: SharedDictionary }>;
export type SharedVector = FlatVector & Readonly<{ dictionary: SharedDictionary }>;

/** The state of a set of byte strings. See text-set.ts. */
export type TextSet = {
  size: number;
  /** Open addressing. A slot is two words: a code plus one, or 0 if it is empty, and the string's hash. */
  slots: Int32Array;
  /** The string with code c is `bytes` from `offsets[c]` to `offsets[c + 1]`. */
  offsets: Int32Array;
  bytes: Uint8Array;
  /** NOT_FOUND until a NULL is added. */
  nullCode: number;
};
/** Row i is row `rows[i]` of `base`: a dictionary, a constant, or rows that a filter or join picked without copying. */
export type IndexedVector = Readonly<{ form: 'indexed'; length: number; base: FlatVector; rows: Rows }>;
export type Vector = FlatVector | IndexedVector;

export type Batch = Readonly<{ rowCount: number; columns: readonly Vector[] }>;

/** With `release` it lies in the pool, and must not be read after that is called. */
export type LentBatch = Batch & Readonly<{ release?(): void }>;

export const numberVector = (values: NumberLane, nulls: Nulls = null): NumberVector => ({
  form: 'number',
  length: values.length,
  nulls,
  values,
});
export const wideVector = (words: BigInt64Array, nulls: Nulls = null): WideVector => ({
  form: 'wide',
  length: words.length / 2,
  nulls,
  words,
});
export const textVector = (offsets: Int32Array, bytes: Uint8Array, nulls: Nulls = null): TextVector => ({
  form: 'text',
  length: offsets.length - 1,
  nulls,
  offsets,
  bytes,
});
export const listVector = (offsets: Int32Array, elements: Vector, nulls: Nulls = null): ListVector => ({
  form: 'list',
  length: offsets.length - 1,
  nulls,
  offsets,
  elements,
});
export const structVector = (length: number, fields: readonly Vector[], nulls: Nulls = null): StructVector => ({
  form: 'struct',
  length,
  nulls,
  fields,
});
export const indexedVector = (base: FlatVector, rows: Rows): IndexedVector => ({
  form: 'indexed',
  length: rows.length,
  base,
  rows,
});

export const baseOf = (vector: Vector): FlatVector => (vector.form === 'indexed' ? vector.base : vector);

export const indexesOf = (vector: Vector): Rows | undefined => (vector.form === 'indexed' ? vector.rows : undefined);

/** Vectors of one layout can share a loop. */
export function layoutOf(vector: Vector): string {
  const base = baseOf(vector);
  const index = vector.form === 'indexed' ? `i${vector.rows.BYTES_PER_ELEMENT}` : '';
  return `${index}${base.form === 'number' ? base.values.BYTES_PER_ELEMENT : base.form}${base.nulls ? '?' : ''}`;
}

const SMALL_DICTIONARY = 1024;

/** Whether work per entry of the base is cheaper than work per row. */
export const isDictionary = (vector: Vector): vector is IndexedVector =>
  vector.form === 'indexed' && (vector.base.length <= SMALL_DICTIONARY || vector.base.length * 2 <= vector.length);

/** Whether work per entry pays over the many batches of a task, though perhaps not within one. */
export const isShared = (vector: Vector): vector is IndexedVector & Readonly<{ base: SharedVector }> =>
  vector.form === 'indexed' && vector.base.dictionary !== undefined;

/** Four 32-bit limbs for each row, the lowest first. */
export const limbsOf = ({ words }: WideVector) => new Int32Array(words.buffer, words.byteOffset, words.length * 2);

export const readWide = (words: BigInt64Array, row: number) =>
  (words[row * 2 + 1] << 64n) | BigInt.asUintN(64, words[row * 2]);

export function writeWide(words: BigInt64Array, row: number, value: bigint): void {
  words[row * 2] = value;
  words[row * 2 + 1] = value >> 64n;
}

/** The types of a list vector's elements or of a struct vector's fields. */
export function storedChildTypes(type: DataType): DataType[] {
  if (type.kind === 'array') return [type.element];
  if (type.kind === 'map') return [structType([field('key', type.key, false), field('value', type.value)])];
  if (type.kind === CALENDAR_INTERVAL.kind) return [INT, INT, BIGINT];
  return type.kind === 'struct' ? type.fields.map((child) => child.type) : [];
}

/** A shared dictionary arrives as another object with each partition, and is known by its id. */
export const baseIdentityOf = ({ base }: IndexedVector): unknown => base.dictionary?.id ?? base;
