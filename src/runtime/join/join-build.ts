// The build side of a hash join.

import { heap, scratch, withScratch } from '../../columnar/allocator.js';
import { concatBatches } from '../../columnar/concat.js';
import { gather, pick, sequence, sliceBatch } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { TextSet } from '../../columnar/text-set.js';
import { batchOf } from '../../columnar/values.js';
import { type Batch, baseOf, type NumberLane, type Vector } from '../../columnar/vector.js';
import { isFloating, isNumberLike } from '../../core/types.js';
import type { Column } from '../../logical/expression.js';
import { buildKeysOf, type HashJoin, keepsUnmatchedProbeRows } from '../../physical/plan.js';
import { codeCount, createTextSets, keysCoder } from '../hashing/key-codes.js';
import { bitmapOf, findRanks, type KeyBitmap, type RankedKeys, rankKeys } from '../hashing/key-filter.js';
import { addKeys, createKeyTable, forLookup, type KeyTable } from '../hashing/key-table.js';
import { projectionOf } from '../kernels/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';

export type JoinTable = Readonly<{
  rowCount: number;
  /** The build rows, followed by a row of NULLs if the join pads with one. */
  columns: readonly Vector[];
  /** Numbers the keys. */
  keys: KeyTable | RankedKeys;
  texts: readonly TextSet[];
  /** Key number k has the rows `rows[starts[k]]` up to `rows[starts[k + 1]]`. Absent when no key has two rows. */
  matches: Readonly<{ starts: Int32Array; rows: Int32Array }> | undefined;
  /** Without `matches`: the row of each key number. Absent when they are the same. */
  rowOfKey: Int32Array | undefined;
  maxMatches: number;
  /** By key. */
  bitmaps: readonly (KeyBitmap | undefined)[];
}>;

const MIN_PIECE_ROWS = 256 * 1024;

/** The rows that can match at all; undefined when that is all of them. */
function rowsWithoutNull(keys: readonly Vector[], rowCount: number): Int32Array | undefined {
  const nullable = keys.filter((key) => baseOf(key).nulls);
  if (nullable.length === 0) return undefined;
  let rows = sequence(0, rowCount, heap);
  for (const key of nullable) {
    const nulls = key.form === 'indexed' ? pick(key.base.nulls!, key.rows, heap) : key.nulls!;
    let count = 0;
    for (let i = 0; i < rows.length; i++) if (nulls[rows[i]] === 0) rows[count++] = rows[i];
    rows = rows.subarray(0, count);
  }
  return rows.length === rowCount ? undefined : rows;
}

function countIds(start: number, end: number, greatest: number, ids: Int32Array, counts: Int32Array): number {
  let maxCount = greatest;
  for (let i = start; i < end; i++) maxCount = Math.max(maxCount, ++counts[ids[i]]);
  return maxCount;
}

/** Turns counts into the sums of those before. */
function sumCounts(start: number, end: number, before: number, counts: Int32Array): number {
  let sum = before;
  for (let id = start; id < end; id++) {
    const count = counts[id];
    counts[id] = sum;
    sum += count;
  }
  return sum;
}

function placeIds(start: number, end: number, _: number, ids: Int32Array, places: Int32Array, rows: Int32Array) {
  for (let i = start; i < end; i++) rows[places[ids[i]]++] = i;
  return 0;
}

/** Sorts positions by their id, keeping their order. */
export function groupByIds(
  ids: Int32Array,
  idCount: number,
): { starts: Int32Array; rows: Int32Array; maxCount: number } {
  const [starts, rows] = [heap.allocate(Int32Array, idCount + 1), heap.allocate(Int32Array, ids.length)];
  // Each id's place moves on as its rows are entered, and ends where the next one starts.
  const places = starts.subarray(1);
  const maxCount = inSlices(countIds, ids.length, ids, places);
  inSlices(sumCounts, idCount, places);
  inSlices(placeIds, ids.length, ids, places, rows);
  return { starts, rows, maxCount };
}

/** Writes each row's key number to `ids`. */
function numberKeys(codes: readonly NumberLane[], bitmap: KeyBitmap | undefined, ids: Int32Array): JoinTable['keys'] {
  if (bitmap && !bitmap.isFolded) {
    const ranked = rankKeys(bitmap);
    findRanks(ranked, codes[0], ids);
    return ranked;
  }
  const table = createKeyTable(codes.length);
  // In pieces, so that the table grows with the keys and not with the rows.
  for (let start = 0, end = 0; start < ids.length; start = end) {
    end = start + Math.max(MIN_PIECE_ROWS, table.size);
    addKeys(
      table,
      codes.map((lane) => lane.subarray(start, end)),
      ids.subarray(start, end),
    );
  }
  return forLookup(table);
}

/** Gives 0 if each id is its own position. */
function invert(start: number, end: number, before: number, ids: Int32Array, rows: Int32Array): number {
  let moved = before;
  for (let i = start; i < end; i++) {
    rows[ids[i]] = i;
    moved |= ids[i] ^ i;
  }
  return moved;
}

function rowsOfUniqueKeys(ids: Int32Array, present: Int32Array | undefined): Int32Array | undefined {
  const rows = heap.allocate(Int32Array, ids.length);
  if (inSlices(invert, ids.length, ids, rows) === 0) return present;
  return present ? pick(present, rows, heap) : rows;
}

/** The table's columns lie in scratch space. */
export function buildJoinTable(
  join: HashJoin,
  input: readonly Column[],
  batches: readonly Batch[],
  task: TaskContext,
): JoinTable {
  const types = input.map(({ type }) => type);
  const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
  const padding = keepsUnmatchedProbeRows(join) ? [batchOf([types.map(() => null)], types)] : [];
  const { columns } = concatBatches([...batches, ...padding], types, scratch);
  const keyTypes = buildKeysOf(join).map(({ type }) => type);
  const texts = createTextSets(keyTypes);

  return withScratch(() => {
    const keyVectors = projectionOf(
      buildKeysOf(join),
      input,
      task,
    )(sliceBatch({ rowCount: rowCount + padding.length, columns }, 0, rowCount));
    const present = rowsWithoutNull(
      keyVectors.filter((_, i) => !join.keys[i].nullSafe),
      rowCount,
    );
    const codes = keysCoder(keyTypes, texts, 'add')(present ? gather(keyVectors, present) : keyVectors);
    const ids = heap.allocate(Int32Array, present?.length ?? rowCount);
    const isInteger = (i: number) => !join.keys[i].nullSafe && isNumberLike(keyTypes[i]) && !isFloating(keyTypes[i]);
    const bitmaps = keyTypes.map((_, i) =>
      isInteger(i) ? bitmapOf(codes[codeCount(keyTypes.slice(0, i))]) : undefined,
    );
    const keys = numberKeys(codes, codes.length === 1 ? bitmaps[0] : undefined, ids);
    const table = { rowCount, columns, keys, texts, bitmaps: keepsUnmatchedProbeRows(join) ? [] : bitmaps };
    if (keys.size === ids.length)
      return { ...table, matches: undefined, rowOfKey: rowsOfUniqueKeys(ids, present), maxMatches: 1 };
    const { starts, rows, maxCount } = groupByIds(ids, keys.size);
    return {
      ...table,
      matches: { starts, rows: present ? pick(present, rows, heap) : rows },
      rowOfKey: undefined,
      maxMatches: maxCount,
    };
  });
}
