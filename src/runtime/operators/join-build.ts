// The build side of a hash join.
import { heap, scratch, withScratch } from '../../columnar/allocator.js';
import { concatBatches } from '../../columnar/concat.js';
import { gather, pick, sequence, sliceBatch } from '../../columnar/select.js';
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
import type { TaskContext } from '../task-context.js';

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

const MIN_PIECE_ROWS = 32 * 1024;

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

/** Sorts positions by their id, keeping their order. */
export function groupByIds(
  ids: Int32Array,
  idCount: number,
): { starts: Int32Array; rows: Int32Array; maxCount: number } {
  const starts = heap.allocate(Int32Array, idCount + 1);
  let maxCount = 0;
  for (let i = 0; i < ids.length; i++) maxCount = Math.max(maxCount, ++starts[ids[i]]);
  for (let id = 1; id <= idCount; id++) starts[id] += starts[id - 1];
  const rows = heap.allocate(Int32Array, ids.length);
  for (let i = ids.length - 1; i >= 0; i--) rows[--starts[ids[i]]] = i;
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

function rowsOfUniqueKeys(ids: Int32Array, present: Int32Array | undefined): Int32Array | undefined {
  let inPlace = 0;
  while (inPlace < ids.length && ids[inPlace] === inPlace) inPlace++;
  if (inPlace === ids.length) return present;
  const rows = heap.allocate(Int32Array, ids.length);
  for (let i = 0; i < ids.length; i++) rows[ids[i]] = present ? present[i] : i;
  return rows;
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
