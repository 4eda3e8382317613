// Implementations on vectors that make arrays or rearrange their elements. They work out which elements to pick.

import { copyArray, scratch } from '../../columnar/allocator.js';
import type { RowOrder } from '../../columnar/compare-rows.js';
import { fieldOf, interleave, pickedOrNull } from '../../columnar/interleave.js';
import {
  elementCount,
  filteredLists,
  intsOf,
  listsOf,
  newOffsets,
  newPicks,
  ownersOf,
  pickedLists,
  rangesOf,
} from '../../columnar/lists.js';
import { bit } from '../../columnar/loops.js';
import { eitherFlag, flaggedRows, negatedFlags, newFlags, nullsOfAny, unlessEmpty } from '../../columnar/null-flags.js';
import type { Room } from '../../columnar/room.js';
import { gather, nullsOf, pick, sequence, viewOf } from '../../columnar/select.js';
import { TextBuilder } from '../../columnar/text-builder.js';
import type { ListVector, TextVector, Vector } from '../../columnar/vector.js';
import { baseOf, indexesOf, listVector } from '../../columnar/vector.js';
import { guardHeap } from '../../core/heap-guard.js';
import type { DataType } from '../../core/types.js';
import { STRING } from '../../core/types.js';
import type { VectorImplementation } from '../definition.js';
import { checkedLength } from './shared.js';

/** Takes one value of each vector for every row, in turn. */
export function inTurns(vectors: readonly Vector[], rowCount: number, type: DataType, room: Room): Vector {
  const { length } = vectors;
  const parts = vectors.map((values, i) => {
    const rows = newPicks(rowCount, room);
    for (let row = 0; row < rowCount; row++) rows[row] = row * length + i;
    return { rows, values };
  });
  return interleave(parts, rowCount * length, type);
}

export function evenOffsets(rowCount: number, size: number): Int32Array {
  const offsets = newOffsets(rowCount);
  for (let row = 1; row <= rowCount; row++) offsets[row] = row * size;
  return offsets;
}

/** Each value as the only element of a list. */
export const singletons = (values: Vector) => listVector(sequence(0, values.length + 1, scratch), values);

/** Where the elements of `part` go, when each of its lists is appended at `ends`, which it moves on. */
function appendedPlaces({ length, offsets }: ListVector, ends: Int32Array, room: Room): Int32Array {
  const places = newPicks(offsets[length], room);
  for (let row = 0; row < length; row++) {
    const shift = ends[row] - offsets[row];
    for (let at = offsets[row]; at < offsets[row + 1]; at++) places[at] = at + shift;
    ends[row] = offsets[row + 1] + shift;
  }
  return places;
}

/** Joins the lists of each row end to end. It is NULL where any of them is. */
export function joinedLists(
  vectors: readonly Vector[],
  rowCount: number,
  elementType: DataType,
  room: Room,
): ListVector {
  const nulls = nullsOfAny(vectors);
  const lists = vectors.map((vector) => listsOf(rangesOf(vector, nulls), room));
  const offsets = newOffsets(rowCount).fill(0);
  for (const { offsets: own } of lists) for (let row = 1; row <= rowCount; row++) offsets[row] += own[row];
  const ends = copyArray(offsets, scratch);
  const parts = lists.map((list) => ({ rows: appendedPlaces(list, ends, room), values: list.elements }));
  return listVector(offsets, interleave(parts, offsets[rowCount], elementType), nulls);
}

export function reversedLists(lists: Vector, room: Room): ListVector {
  const ranges = rangesOf(lists);
  const { length, starts, ends } = ranges;
  const offsets = newOffsets(length);
  const picks = newPicks(elementCount(ranges), room);
  for (let row = 0, count = 0; row < length; row++) {
    for (let at = ends[row] - 1; at >= starts[row]; at--) picks[count++] = at;
    offsets[row + 1] = count;
  }
  return pickedLists(ranges.elements, offsets, picks, ranges.nulls);
}

export const slicedLists: VectorImplementation = (args, rowCount, context) => {
  const ranges = rangesOf(args[0], nullsOfAny(args));
  const positions = intsOf(args[1]);
  const counts = intsOf(args[2]);
  const starts = copyArray(ranges.starts, scratch);
  const ends = copyArray(ranges.ends, scratch);
  for (let row = 0; row < rowCount; row++) {
    if (ranges.nulls?.[row]) continue;
    if (positions[row] === 0 || counts[row] < 0) context.leave(row);
    const start = positions[row] > 0 ? starts[row] + positions[row] - 1 : ends[row] + positions[row];
    starts[row] = start < starts[row] ? ends[row] : Math.min(start, ends[row]);
    ends[row] = Math.min(starts[row] + Math.max(counts[row], 0), ends[row]);
  }
  return listsOf({ ...ranges, starts, ends }, context);
};

export const flattenedLists: VectorImplementation = ([lists], rowCount, context) => {
  const outer = listsOf(rangesOf(lists), context);
  const inner = listsOf(rangesOf(outer.elements), context);
  const nulls = newFlags(rowCount);
  if (inner.nulls) {
    const owners = ownersOf(outer.offsets, context);
    for (const at of flaggedRows(inner.nulls, 1)) nulls[owners[at]] = 1;
  }
  return listVector(
    pick(inner.offsets, outer.offsets, scratch),
    inner.elements,
    unlessEmpty(eitherFlag(nulls, outer.nulls)),
  );
};

export const compactedLists: VectorImplementation = ([vector], _, context) => {
  const lists = listsOf(rangesOf(vector), context);
  const nulls = nullsOf(lists.elements);
  return nulls ? filteredLists(lists, negatedFlags(nulls)) : lists;
};

export const repeatedElements: VectorImplementation = ([values, countVector], rowCount, context) => {
  const counts = intsOf(countVector);
  const nulls = nullsOf(countVector);
  const offsets = newOffsets(rowCount);
  for (let row = 0; row < rowCount; row++) {
    const count = nulls?.[row] ? 0 : checkedLength(Math.max(counts[row], 0), 'array_repeat');
    context.reserve(count * 4);
    offsets[row + 1] = offsets[row] + count;
  }
  return pickedLists(values, offsets, ownersOf(offsets, context), nulls);
};

export const withInsertedElement =
  (elementType: DataType): VectorImplementation =>
  ([vector, positionVector, values], rowCount, context) => {
    const lists = listsOf(rangesOf(vector, nullsOf(positionVector)), context);
    const positions = intsOf(positionVector);
    const offsets = newOffsets(rowCount);
    const places = newPicks(lists.elements.length, context);
    const newPlaces = newPicks(rowCount, context);
    for (let row = 0; row < rowCount; row++) {
      const start = lists.offsets[row];
      const size = lists.offsets[row + 1] - start;
      const index = positions[row] > 0 ? positions[row] - 1 : size + 1 + positions[row];
      if (!lists.nulls?.[row] && (index < 0 || index > size)) context.leave(row);
      const inserted = Math.min(Math.max(index, 0), size);
      for (let i = 0; i < size; i++) places[start + i] = offsets[row] + i + bit(i >= inserted);
      newPlaces[row] = offsets[row] + inserted;
      offsets[row + 1] = offsets[row] + size + 1;
    }
    const parts = [
      { rows: places, values: lists.elements },
      { rows: newPlaces, values },
    ];
    return listVector(offsets, interleave(parts, offsets[rowCount], elementType), lists.nulls);
  };

/** The elements that several arrays have at each position, with NULLs after the end of the shorter ones. */
export function zippedLists(vectors: readonly Vector[], types: readonly DataType[], rowCount: number, room: Room) {
  const nulls = nullsOfAny(vectors);
  const all = vectors.map((vector) => rangesOf(vector, nulls));
  const offsets = newOffsets(rowCount);
  let total = 0;
  for (let row = 0; row < rowCount; row++) {
    let size = 0;
    for (const { starts, ends } of all) size = Math.max(size, ends[row] - starts[row]);
    offsets[row + 1] = total += size;
  }
  const columns = all.map(({ starts, ends, elements }, i) => {
    const picks = newPicks(total, room);
    for (let row = 0; row < rowCount; row++)
      for (let at = offsets[row], from = starts[row]; at < offsets[row + 1]; at++, from++)
        picks[at] = from < ends[row] ? from : -1;
    return pickedOrNull(elements, picks, types[i]);
  });
  return { offsets, nulls, columns };
}

/** Up to this size, inserting each element in its place beats a call of `sort`. */
const MAX_INSERTION_SIZE = 16;

/** A stable sort of each list. `orderOf` compares two elements of the vector that it is given. */
export function sortedLists(vector: Vector, orderOf: (elements: Vector) => RowOrder, room: Room): ListVector {
  const { length, offsets, elements, nulls } = listsOf(rangesOf(vector), room);
  const compare = orderOf(elements);
  const picks = newPicks(elements.length, room);
  for (let row = 0; row < length; row++) {
    const start = offsets[row];
    const end = offsets[row + 1];
    const isShort = end - start <= MAX_INSERTION_SIZE;
    for (let added = start; added < end; added++) {
      let at = added;
      for (; isShort && at > start && compare(picks[at - 1], added) > 0; at--) picks[at] = picks[at - 1];
      picks[at] = added;
    }
    if (isShort) continue;
    // V8 sorts with a comparator on its heap.
    guardHeap((end - start) * 16);
    picks.subarray(start, end).sort(compare);
  }
  return pickedLists(elements, offsets, picks, nulls);
}

/** One field of each element, for arrays of structs and for maps. */
export const fieldLists =
  (index: number, type: DataType): VectorImplementation =>
  ([vector], _, context) => {
    const { offsets, elements, nulls } = listsOf(rangesOf(vector), context);
    return listVector(offsets, fieldOf(elements, index, type), nulls);
  };

/** Lists of strings in which each NULL element is replaced by its row's filler. */
export function withFilledNulls(vector: Vector, fillers: Vector, room: Room): ListVector {
  const lists = listsOf(rangesOf(vector), room);
  const { offsets, elements } = lists;
  const rows = flaggedRows(nullsOf(elements) ?? newFlags(elements.length), 1);
  const [values] = gather([fillers], pick(ownersOf(offsets, room), rows, scratch));
  return { ...lists, elements: interleave([{ values: elements }, { rows, values }], elements.length, STRING) };
}

/** Gives a function that writes the text of a row. */
function textWriterOf(texts: Vector): (out: TextBuilder, row: number) => void {
  const { bytes, offsets } = baseOf(texts) as TextVector;
  const view = viewOf(bytes);
  const rows = indexesOf(texts);
  return (out, row) => {
    const place = rows ? rows[row] : row;
    out.append(view, offsets[place], offsets[place + 1]);
  };
}

/** Joins strings, and the elements of arrays of them, with the first vector's between. NULLs are skipped. */
export function joinedTexts([separators, ...parts]: readonly Vector[], rowCount: number, room: Room): TextVector {
  const writeSeparator = textWriterOf(separators);
  const sources = parts.map((part) => {
    const lists = listsOf(rangesOf(baseOf(part).form === 'list' ? part : singletons(part)), room);
    return { offsets: lists.offsets, nulls: nullsOf(lists.elements), write: textWriterOf(lists.elements) };
  });
  const out = new TextBuilder(room, rowCount);
  for (let row = 0; row < rowCount; row++) {
    let isFirst = true;
    for (const { offsets, nulls, write } of sources) {
      for (let at = offsets[row]; at < offsets[row + 1]; at++) {
        if (nulls?.[at]) continue;
        if (!isFirst) writeSeparator(out, row);
        write(out, at);
        isFirst = false;
      }
    }
    out.endValue();
  }
  return out.finish(nullsOf(separators));
}
