// From the keys of probe rows to the ids of a join's table.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { gather, scatter } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import { isShared } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import type { Column, Expr } from '../../logical/expression.js';
import { EntryMemo } from '../hashing/entry-memo.js';
import { groupByIds } from '../hashing/ids.js';
import type { RankedKeys } from '../hashing/key-filter.js';
import { findRanks } from '../hashing/key-filter.js';
import { KeyFinder } from '../hashing/key-index.js';
import { projectionOf } from '../kernels/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';
import type { KeyPart } from './join-table.js';
import { partsOfRows } from './join-table.js';

type Lookup = (keys: readonly Vector[], rowCount: number) => Int32Array;

function addFirstId(start: number, end: number, _: number, ids: Int32Array, firstId: number): number {
  for (let row = start; row < end; row++) ids[row] += firstId & ~(ids[row] >> 31);
  return 0;
}

function rankLookupOf(ranked: RankedKeys): Lookup {
  return ([key], rowCount) => {
    const ids = scratch.allocate(Int32Array, rowCount);
    findRanks(ranked, key, ids);
    return ids;
  };
}

function partLookupOf({ lookup, firstId }: KeyPart, types: readonly DataType[]): Lookup {
  const finder = 'ranks' in lookup ? undefined : new KeyFinder(types, lookup);
  const find: Lookup = 'ranks' in lookup ? rankLookupOf(lookup) : (keys, rowCount) => finder!.find(keys, rowCount);
  if (firstId === 0) return find;
  return (keys, rowCount) => {
    const ids = find(keys, rowCount);
    inSlices(addFirstId, rowCount, ids, firstId);
    return ids;
  };
}

function splitLookupOf(parts: readonly KeyPart[], types: readonly DataType[]): Lookup {
  const lookups = parts.map((part) => partLookupOf(part, types));
  if (lookups.length === 1) return lookups[0];
  return (keys, rowCount) => {
    const ids = scratch.allocate(Int32Array, rowCount);
    const { starts, rows } = groupByIds(partsOfRows(keys, types, parts.length), parts.length, scratch);
    for (const [i, find] of lookups.entries()) {
      const own = rows.subarray(starts[i], starts[i + 1]);
      withScratch(() => scatter(find(gather(keys, own), own.length), own, ids));
    }
    return ids;
  };
}

/** The ids lie in scratch space, and may be changed. */
export function keyLookupOf(
  parts: readonly KeyPart[],
  exprs: readonly Expr[],
  input: readonly Column[],
  task: TaskContext,
): (batch: Batch) => Int32Array {
  const keysOf = projectionOf(exprs, input, task);
  const find = splitLookupOf(
    parts,
    exprs.map(({ type }) => type),
  );
  const memo = new EntryMemo();
  return (batch) => {
    const keys = keysOf(batch);
    const [key] = keys;
    if (keys.length !== 1 || !isShared(key)) return find(keys, batch.rowCount);
    const ids = scratch.allocate(Int32Array, batch.rowCount);
    memo.fill(key, ids, (fresh, results) => results.set(find([fresh], fresh.length)));
    return ids;
  };
}
