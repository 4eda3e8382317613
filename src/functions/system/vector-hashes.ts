// Spark's hashes on vectors: each column in turn is hashed into the seeds of the rows.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { fieldOf } from '../../columnar/interleave.js';
import { intsOf, listsOf, ownersOf, rangesOf } from '../../columnar/lists.js';
import { flaggedRows } from '../../columnar/null-flags.js';
import type { Room } from '../../columnar/room.js';
import { flatten, nullsOf, pick, rowsInBase, sequence, viewOf } from '../../columnar/select.js';
import type { SliceLoop } from '../../columnar/slices.js';
import { inSlices } from '../../columnar/slices.js';
import type { NumberVector, Vector, WideVector } from '../../columnar/vector.js';
import { baseOf, numberVector } from '../../columnar/vector.js';
import { doubleWords, integerWords, signWords, wideOfWords } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { BIGINT, containsType, isBigValued } from '../../core/types.js';
import { evenOffsets } from '../collection/shapes.js';
import type { BoundCall, VectorImplementation } from '../definition.js';
import { murmurBytes } from './murmur.js';

/** The bytes that are hashed for each value: row i has those from `offsets[rows[i]]` up to the next offset. */
type Hashed = Readonly<{ view: DataView; offsets: Int32Array; rows: Int32Array }>;

/** Hashes the value at each of `places` into the seed of its owner. `seeds` has two words for each row. */
export type HashLoop = SliceLoop<
  [view: DataView, offsets: Int32Array, places: Int32Array, owners: Int32Array, seeds: Int32Array]
>;

export const murmurLoop: HashLoop = (start, end, _, view, offsets, places, owners, seeds) => {
  for (let i = start; i < end; i++)
    seeds[owners[i] * 2] = murmurBytes(view, offsets[places[i]], offsets[places[i] + 1], seeds[owners[i] * 2]);
  return 0;
};

function numberBytes(vector: NumberVector | WideVector, type: DataType): Int32Array {
  if (type.kind === 'float') {
    const floats = Float32Array.from((vector as NumberVector).values, (value) =>
      Number.isNaN(value) ? Number.NaN : value + 0,
    );
    return new Int32Array(floats.buffer);
  }
  if (!isBigValued(type) && type.kind !== 'double') return intsOf(vector);
  const [low, high = signWords(low)] =
    type.kind === 'double' ? doubleWords(vector as NumberVector) : integerWords(vector, BIGINT);
  const words = scratch.allocate(Int32Array, low.length * 2);
  for (let row = 0; row < low.length; row++) {
    words[row * 2] = low[row];
    words[row * 2 + 1] = high[row];
  }
  return words;
}

function bytesToHash(vector: Vector, type: DataType): Hashed {
  const base = baseOf(vector);
  if (base.form === 'text') return { view: viewOf(base.bytes), offsets: base.offsets, rows: rowsInBase(vector) };
  const words = numberBytes(flatten(vector) as NumberVector | WideVector, type);
  const view = new DataView(words.buffer, words.byteOffset, words.byteLength);
  return {
    view,
    offsets: evenOffsets(vector.length, words.byteLength / vector.length),
    rows: sequence(0, vector.length, scratch),
  };
}

/** `owners` has the row of the batch that each value belongs to. */
function addValues(
  loop: HashLoop,
  vector: Vector,
  type: DataType,
  owners: Int32Array,
  seeds: Int32Array,
  room: Room,
): void {
  if (type.kind === 'struct') {
    for (const [i, child] of type.fields.entries())
      addValues(loop, fieldOf(vector, i, child.type), child.type, owners, seeds, room);
  } else if (type.kind === 'array') {
    const { offsets, elements } = listsOf(rangesOf(vector), room);
    addValues(loop, elements, type.element, pick(owners, ownersOf(offsets, room), scratch), seeds, room);
  } else if (vector.length > 0) {
    const { view, offsets, rows } = bytesToHash(vector, type);
    const nulls = nullsOf(vector);
    const present = nulls && flaggedRows(nulls, 0);
    const places = present ? pick(rows, present, scratch) : rows;
    const ownRows = present ? pick(owners, present, scratch) : owners;
    inSlices(loop, places.length, view, offsets, places, ownRows, seeds);
  }
}

/** The fields of an array's structs take turns, which hashing one vector after another would not keep. */
const isHashedInOrder = (type: DataType) =>
  !containsType(
    type,
    (part) =>
      part.kind === 'calendarInterval' ||
      exceedsLong(part) ||
      (part.kind === 'array' && containsType(part, ({ kind }) => kind === 'struct')),
  );

const MAX_LONG_DIGITS = 18;
export const exceedsLong = (type: DataType) => type.kind === 'decimal' && type.precision > MAX_LONG_DIGITS;
export const HASH_SEED = 42;

export function hashesOnVectors(loop: HashLoop, { args, type }: BoundCall): VectorImplementation | undefined {
  if (!args.every((arg) => isHashedInOrder(arg.type))) return undefined;
  return (vectors, rowCount, context) => {
    const seeds = scratch.allocate(Int32Array, rowCount * 2).fill(0);
    for (let row = 0; row < rowCount; row++) seeds[row * 2] = HASH_SEED;
    const owners = sequence(0, rowCount, scratch);
    for (const [i, vector] of vectors.entries())
      withScratch(() => addValues(loop, vector, args[i].type, owners, seeds, context));
    const words = (type.kind === 'int' ? [0] : [0, 1]).map((first) => {
      const own = scratch.allocate(Int32Array, rowCount);
      for (let row = 0; row < rowCount; row++) own[row] = seeds[row * 2 + first];
      return own;
    });
    return type.kind === 'int' ? numberVector(words[0]) : wideOfWords(words, null, scratch);
  };
}
