// The build side of a hash join.
import { heap, withScratch } from '../../columnar/allocator.js';
import { concatBatches } from '../../columnar/concat.js';
import { gather, sequence, sliceBatch } from '../../columnar/select.js';
import type { TextSet } from '../../columnar/text-set.js';
import { batchOf } from '../../columnar/values.js';
import { type Batch, baseOf, type Vector } from '../../columnar/vector.js';
import { isFloating, isNumberLike } from '../../core/types.js';
import type { Column } from '../../logical/expression.js';
import { buildKeysOf, type HashJoin, keepsUnmatchedProbeRows } from '../../physical/plan.js';
import { codeCount, createTextSets, keysCoder } from '../hashing/key-codes.js';
import { bitmapOf, type KeyBitmap } from '../hashing/key-filter.js';
import { addKeys, createKeyTable, forLookup, type KeyTable } from '../hashing/key-table.js';
import { projectionOf } from '../kernels/expression.js';
import type { TaskContext } from '../task-context.js';

export type JoinTable = Readonly<{
  rowCount: number;
  /** The build rows, followed by a row of NULLs if the join pads with one. */
  columns: readonly Vector[];
  keys: KeyTable;
  texts: readonly TextSet[];
  /** Key number k has the rows `rows[starts[k]]` up to `rows[starts[k + 1]]`. Absent when it has just row k. */
  matches: Readonly<{ starts: Int32Array; rows: Int32Array }> | undefined;
  maxMatches: number;
  /** By key. */
  bitmaps: readonly (KeyBitmap | undefined)[];
}>;

/** The rows that can match at all; undefined when that is all of them. */
function rowsWithoutNull(keys: readonly Vector[], rowCount: number): Int32Array | undefined {
  let rows: Int32Array | undefined;
  for (const key of keys) {
    const { nulls } = baseOf(key);
    if (nulls)
      rows = (rows ?? sequence(0, rowCount, heap)).filter(
        (row) => !nulls[key.form === 'indexed' ? key.rows[row] : row],
      );
  }
  return rows?.length === rowCount ? undefined : rows;
}

/** Sorts positions by their id, keeping their order. */
export function groupByIds(
  ids: Int32Array,
  idCount: number,
): { starts: Int32Array; rows: Int32Array; maxCount: number } {
  const starts = new Int32Array(idCount + 1);
  let maxCount = 0;
  for (let i = 0; i < ids.length; i++) maxCount = Math.max(maxCount, ++starts[ids[i]]);
  for (let id = 1; id <= idCount; id++) starts[id] += starts[id - 1];
  const rows = new Int32Array(ids.length);
  for (let i = ids.length - 1; i >= 0; i--) rows[--starts[ids[i]]] = i;
  return { starts, rows, maxCount };
}

export function buildJoinTable(
  join: HashJoin,
  input: readonly Column[],
  batches: readonly Batch[],
  task: TaskContext,
): JoinTable {
  const types = input.map(({ type }) => type);
  const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
  const padding = keepsUnmatchedProbeRows(join) ? [batchOf([types.map(() => null)], types)] : [];
  const { columns } = concatBatches([...batches, ...padding], types);
  const keyTypes = buildKeysOf(join).map(({ type }) => type);
  const texts = createTextSets(keyTypes);
  const keys = createKeyTable(codeCount(keyTypes), rowCount);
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
    const ids = new Int32Array(present?.length ?? rowCount);
    addKeys(keys, codes, ids);
    const grouped = keys.size === rowCount ? undefined : groupByIds(ids, keys.size);
    const matches = grouped && {
      starts: grouped.starts,
      rows: present ? grouped.rows.map((i) => present[i]) : grouped.rows,
    };
    const hasBitmap = (i: number) =>
      !keepsUnmatchedProbeRows(join) && !join.keys[i].nullSafe && isNumberLike(keyTypes[i]) && !isFloating(keyTypes[i]);
    const bitmaps = keyTypes.map((_, i) =>
      hasBitmap(i) ? bitmapOf(codes[codeCount(keyTypes.slice(0, i))]) : undefined,
    );
    return { rowCount, columns, keys: forLookup(keys), texts, matches, maxMatches: grouped?.maxCount ?? 1, bitmaps };
  });
}
