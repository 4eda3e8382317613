// Copying the parts of a column into memory that was asked for beforehand, end to end or each row to a place of its own.
// Each value is copied once. Codes of a shared dictionary stay codes, so the result ends with the query.

import type { DataType } from '../core/types.js';
import type { Allocator } from './allocator.js';
import { arena, byteSize, classOf, copyArrays, scratch, withScratch } from './allocator.js';
import { codesFor, mergeDictionaries, staysDictionary } from './concat.js';
import { copyWords, fieldsOf, flatten, pick, rowsInBase, scatter, sequence, tightLists, viewOf } from './select.js';
import { totalLengthOf } from './sizes.js';
import { inSlices } from './slices.js';
import { vectorOf } from './values.js';
import type {
  Batch,
  FlatVector,
  IndexedVector,
  ListVector,
  Nulls,
  NumberLane,
  NumberVector,
  Rows,
  TextVector,
  Vector,
  WideVector,
} from './vector.js';
import {
  baseOf,
  indexedVector,
  isShared,
  limbsOf,
  listVector,
  numberVector,
  storedChildTypes,
  structVector,
  textVector,
  wideVector,
} from './vector.js';
import { asWide } from './words.js';

/** `write` takes the place of each row, counted through all the parts. Without places the rows keep their order. */
export type Packing = Readonly<{ byteCount: number; write(allocator: Allocator, places?: Int32Array): Vector }>;

type Lane = NumberLane | Rows;

const lengthOf = (parts: readonly Vector[]) => parts.reduce((sum, { length }) => sum + length, 0);
/** With what an allocator may add to align the next array. */
const bytesFor = (count: number, width: number) => count * width + 8;
const hasNulls = (parts: readonly Vector[]) => parts.some((part) => baseOf(part).nulls !== null);

/** Visits each part with the places of its rows, or with its first row if they keep their order. */
function forEachPart<T extends Vector>(
  parts: readonly T[],
  places: Int32Array | undefined,
  visit: (part: T, to: Int32Array | number) => void,
): void {
  let first = 0;
  for (const part of parts) {
    withScratch(() => visit(part, places?.subarray(first, first + part.length) ?? first));
    first += part.length;
  }
}

function put(source: Lane, target: Lane, to: Int32Array | number): void {
  if (typeof to === 'number') target.set(source, to);
  else scatter(source, to, target);
}

/** The part's rows of one of the arrays of its base. */
const rowsOfArray = <T extends Lane>(array: T, part: Vector) =>
  part.form === 'indexed' ? pick(array, part.rows, scratch) : array;

function packNulls(parts: readonly Vector[], allocator: Allocator, places: Int32Array | undefined): Nulls {
  if (!hasNulls(parts)) return null;
  const nulls = allocator.allocate(Uint8Array, lengthOf(parts)).fill(0);
  forEachPart(parts, places, (part, to) => {
    const own = baseOf(part).nulls;
    if (own) put(rowsOfArray(own, part), nulls, to);
  });
  return nulls.includes(1) ? nulls : null;
}

function packNumbers(parts: readonly Vector[]): Packing {
  const lanes = parts.map((part) => (baseOf(part) as NumberVector).values);
  const widest = lanes.reduce((a, b) => (b.BYTES_PER_ELEMENT > a.BYTES_PER_ELEMENT ? b : a));
  return {
    byteCount: bytesFor(lengthOf(parts), widest.BYTES_PER_ELEMENT),
    write(allocator, places) {
      const values = allocator.allocate(classOf(widest), lengthOf(parts));
      forEachPart(parts, places, (part, to) =>
        put(rowsOfArray((baseOf(part) as NumberVector).values, part), values, to),
      );
      return numberVector(values, packNulls(parts, allocator, places));
    },
  };
}

function scatterLimbs(
  start: number,
  end: number,
  _: number,
  source: Int32Array,
  places: Int32Array,
  target: Int32Array,
) {
  for (let row = start; row < end; row++) {
    const from = row * 4;
    const to = places[row] * 4;
    target[to] = source[from];
    target[to + 1] = source[from + 1];
    target[to + 2] = source[from + 2];
    target[to + 3] = source[from + 3];
  }
  return 0;
}

const packWide = (parts: readonly Vector[]): Packing => ({
  byteCount: bytesFor(lengthOf(parts), 16),
  write(allocator, places) {
    const wide = wideVector(
      allocator.allocate(BigInt64Array, lengthOf(parts) * 2),
      packNulls(parts, allocator, places),
    );
    forEachPart(parts, places, (part, to) => {
      const limbs = limbsOf(asWide(flatten(part) as NumberVector | WideVector));
      if (typeof to === 'number') limbsOf(wide).set(limbs, to * 4);
      else inSlices(scatterLimbs, part.length, limbs, to, limbsOf(wide));
    });
    return wide;
  },
});

function placeLengths(
  start: number,
  end: number,
  _: number,
  offsets: Int32Array,
  rows: Int32Array,
  places: Int32Array,
  ends: Int32Array,
) {
  for (let i = start; i < end; i++) ends[places[i] + 1] = offsets[rows[i] + 1] - offsets[rows[i]];
  return 0;
}

function addUp(start: number, end: number, before: number, offsets: Int32Array): number {
  let sum = before;
  for (let row = start; row < end; row++) offsets[row + 1] = sum = (sum + offsets[row + 1]) | 0;
  return sum;
}

function placeTexts(
  start: number,
  end: number,
  _: number,
  source: DataView,
  offsets: Int32Array,
  rows: Int32Array,
  places: Int32Array,
  target: DataView,
  starts: Int32Array,
): number {
  for (let i = start; i < end; i++)
    copyWords(source, offsets[rows[i]], offsets[rows[i] + 1], target, starts[places[i]]);
  return 0;
}

const placesOf = (part: Vector, to: Int32Array | number) =>
  typeof to === 'number' ? sequence(to, part.length, scratch) : to;

/** The offsets of texts or lists. */
function packOffsets(parts: readonly Vector[], allocator: Allocator, places: Int32Array | undefined): Int32Array {
  const length = lengthOf(parts);
  const offsets = allocator.allocate(Int32Array, length + 1).fill(0, 0, 1);
  forEachPart(parts, places, (part, to) => {
    const base = baseOf(part) as TextVector | ListVector;
    inSlices(placeLengths, part.length, base.offsets, rowsInBase(part), placesOf(part, to), offsets);
  });
  inSlices(addUp, length, offsets);
  return offsets;
}

function packTexts(parts: readonly Vector[]): Packing {
  const length = lengthOf(parts);
  const byteCount = parts.reduce((sum, part) => sum + totalLengthOf(part), 0);
  return {
    byteCount: bytesFor(length + 1, 4) + bytesFor(byteCount, 1),
    write(allocator, places) {
      const offsets = packOffsets(parts, allocator, places);
      const bytes = allocator.allocate(Uint8Array, byteCount);
      forEachPart(parts, places, (part, to) => {
        const { bytes: source, offsets: starts } = baseOf(part) as TextVector;
        if (typeof to === 'number' && part.form !== 'indexed')
          bytes.set(source.subarray(starts[0], starts[part.length]), offsets[to]);
        else
          inSlices(
            placeTexts,
            part.length,
            viewOf(source),
            starts,
            rowsInBase(part),
            placesOf(part, to),
            viewOf(bytes),
            offsets,
          );
      });
      return textVector(offsets, bytes, packNulls(parts, allocator, places));
    },
  };
}

/** For parts that all have this base. A shared dictionary stays where it is, and any other is copied. */
function packCodes(base: FlatVector, parts: readonly IndexedVector[]): Packing {
  const kind = classOf(codesFor(base.length, 0));
  return {
    byteCount: byteSize(base) + bytesFor(lengthOf(parts), kind.BYTES_PER_ELEMENT),
    write(allocator, places) {
      const codes = allocator.allocate(kind, lengthOf(parts));
      forEachPart(parts, places, (part, to) => put(part.rows, codes, to));
      return indexedVector(copyArrays(base, allocator), codes);
    },
  };
}

function placeElements(
  start: number,
  end: number,
  placed: number,
  places: Int32Array,
  offsets: Int32Array,
  elementPlaces: Int32Array,
): number {
  let count = placed;
  for (let row = start; row < end; row++) {
    const last = offsets[places[row] + 1];
    for (let place = offsets[places[row]]; place < last; place++) elementPlaces[count++] = place;
  }
  return count;
}

function packLists(parts: readonly Vector[], type: DataType): Packing {
  const elements = withScratch(() => parts.map((part) => tightLists(part, arena).elements));
  const packing = packingOf(elements, storedChildTypes(type)[0]);
  return {
    byteCount: bytesFor(lengthOf(parts) + 1, 4) + packing.byteCount,
    write(allocator, places) {
      const offsets = packOffsets(parts, allocator, places);
      const elementPlaces = places && scratch.allocate(Int32Array, lengthOf(elements));
      if (elementPlaces) inSlices(placeElements, places.length, places, offsets, elementPlaces);
      return listVector(offsets, packing.write(allocator, elementPlaces), packNulls(parts, allocator, places));
    },
  };
}

function packStructs(parts: readonly Vector[], type: DataType): Packing {
  const batches = parts.map((part) => ({ rowCount: part.length, columns: fieldsOf(part, arena) }));
  const { byteCount, write } = batchPackingOf(batches, storedChildTypes(type));
  return {
    byteCount,
    write: (allocator, places) =>
      structVector(lengthOf(parts), write(allocator, places).columns, packNulls(parts, allocator, places)),
  };
}

function packValues(parts: readonly Vector[], type: DataType): Packing {
  const { form } = baseOf(parts[0]);
  if (form === 'text') return packTexts(parts);
  if (form === 'list') return packLists(parts, type);
  if (form === 'struct') return packStructs(parts, type);
  return parts.every((part) => baseOf(part).form === 'number') ? packNumbers(parts) : packWide(parts);
}

/** The parts as codes of one shared dictionary, if they are that already or are NULLs, as grouping sets and joins make. */
function inOneSharedDictionary(parts: readonly Vector[]): IndexedVector[] | undefined {
  const base = parts.find(isShared)?.base;
  if (!base) return undefined;
  const { id, set } = base.dictionary;
  const isCoded = (part: Vector): part is IndexedVector => isShared(part) && part.base.dictionary.id === id;
  const isNull = (part: Vector) => baseOf(part).length === 1 && baseOf(part).nulls?.[0] === 1;
  if (!parts.every((part) => isCoded(part) || (isNull(part) && set.nullCode >= 0))) return undefined;
  return parts.map((part) =>
    isCoded(part) ? part : indexedVector(base, codesFor(base.length, part.length).fill(set.nullCode)),
  );
}

export function packingOf(given: readonly Vector[], type: DataType): Packing {
  const parts = given.filter(({ length }) => length > 0);
  const [first] = parts;
  if (!first) return { byteCount: 0, write: () => vectorOf([], type) };
  const coded = inOneSharedDictionary(parts);
  if (coded) return packCodes(coded[0].base, coded);
  if (staysDictionary(parts)) {
    const merged = mergeDictionaries(parts);
    return packCodes(merged.base, [merged]);
  }
  const packing = packValues(parts, type);
  return { ...packing, byteCount: packing.byteCount + (hasNulls(parts) ? bytesFor(lengthOf(parts), 1) : 0) };
}

export type BatchPacking = Readonly<{ byteCount: number; write(allocator: Allocator, places?: Int32Array): Batch }>;

export function batchPackingOf(batches: readonly Batch[], types: readonly DataType[]): BatchPacking {
  const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
  const packings = types.map((type, i) =>
    packingOf(
      batches.map(({ columns }) => columns[i]),
      type,
    ),
  );
  return {
    byteCount: packings.reduce((sum, { byteCount }) => sum + byteCount, 0),
    write: (allocator, places) => ({ rowCount, columns: packings.map(({ write }) => write(allocator, places)) }),
  };
}
