// The probe side of a hash join. Its output keeps the order of the probe rows.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { gather, pick } from '../../columnar/select.js';
import { type Batch, numberVector, type Vector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { type Column, columnsIn, conjunctsOf } from '../../logical/expression.js';
import { type HashJoin, keepsUnmatchedProbeRows, probeKeysOf } from '../../physical/plan.js';
import { keysCoder } from '../hashing/key-codes.js';
import { findRanks } from '../hashing/key-filter.js';
import { findKeys, NOT_FOUND } from '../hashing/key-table.js';
import { positionsOf, projectionOf } from '../kernels/expression.js';
import { bit } from '../kernels/loops.js';
import { selectionOf } from '../kernels/selection.js';
import type { Step, TaskContext } from '../task-context.js';
import type { JoinTable } from './join-build.js';

/** `matched` has a byte per build row, shared by all tasks, which only ever set it to 1. */
export type BuildSide = Readonly<{ table: JoinTable; input: readonly Column[]; matched: Uint8Array | undefined }>;

type Pairs = Readonly<{ probeRows: Int32Array; buildRows: Int32Array }>;

export const tooManyRows = () =>
  new SqlError('SCALAR_SUBQUERY_TOO_MANY_ROWS', 'A scalar subquery gave more than one row.');

function uniquePairs(ids: Int32Array, rowOfKey: Int32Array | undefined): Pairs {
  const probeRows = scratch.allocate(Int32Array, ids.length);
  let count = 0;
  for (let row = 0; row < ids.length; row++) {
    probeRows[count] = row;
    count = (count + (~ids[row] >>> 31)) | 0;
  }
  const found = count === ids.length ? ids : pick(ids, probeRows.subarray(0, count), scratch);
  return { probeRows: probeRows.subarray(0, count), buildRows: rowOfKey ? pick(rowOfKey, found, scratch) : found };
}

/** Walks the matches of a batch's rows, a bounded number at a time. Setting a row's id to NOT_FOUND skips its rest. */
class MatchCursor {
  #row = 0;
  #taken = 0;

  constructor(
    private readonly ids: Int32Array,
    private readonly table: JoinTable,
  ) {}

  get isDone(): boolean {
    return this.#row >= this.ids.length;
  }

  next(capacity: number): Pairs {
    const { ids } = this;
    const { matches, rowOfKey } = this.table;
    if (!matches) {
      this.#row = ids.length;
      return uniquePairs(ids, rowOfKey);
    }
    const { starts, rows } = matches;
    const [probeRows, buildRows] = [scratch.allocate(Int32Array, capacity), scratch.allocate(Int32Array, capacity)];
    let [count, row, taken] = [0, this.#row, this.#taken];
    for (; row < ids.length; row++, taken = 0) {
      if (ids[row] === NOT_FOUND) continue;
      const end = starts[ids[row] + 1];
      let at = starts[ids[row]] + taken;
      for (; at < end && count < capacity; at++, count++) {
        probeRows[count] = row;
        buildRows[count] = rows[at];
      }
      if (at === end) continue;
      taken = at - starts[ids[row]];
      break;
    }
    [this.#row, this.#taken] = [row, taken];
    return { probeRows: probeRows.subarray(0, count), buildRows: buildRows.subarray(0, count) };
  }
}

/** Adds a pair with `nullRow` for each probe row from `first` up to `end` that has none. */
function padded({ probeRows, buildRows }: Pairs, first: number, end: number, nullRow: number): Pairs {
  const capacity = probeRows.length + end - first;
  const [probes, builds] = [scratch.allocate(Int32Array, capacity), scratch.allocate(Int32Array, capacity)];
  let [count, unseen] = [0, first];
  for (let i = 0; i <= probeRows.length; i++) {
    const row = i < probeRows.length ? probeRows[i] : end;
    for (; unseen < row; unseen++, count++) {
      probes[count] = unseen;
      builds[count] = nullRow;
    }
    if (i === probeRows.length) break;
    probes[count] = row;
    builds[count++] = buildRows[i];
    unseen = row + 1;
  }
  return { probeRows: probes.subarray(0, count), buildRows: builds.subarray(0, count) };
}

/** Marks the rows of each key once, however many probe rows have it. */
function markKeys(ids: Int32Array, { starts, rows }: NonNullable<JoinTable['matches']>, matched: Uint8Array): true {
  for (let row = 0; row < ids.length; row++) {
    const id = ids[row];
    if (id === NOT_FOUND || matched[rows[starts[id]]] === 1) continue;
    for (let at = starts[id + 1] - 1; at >= starts[id]; at--) matched[rows[at]] = 1;
  }
  return true;
}

export function probeStep(
  join: HashJoin,
  input: readonly Column[],
  build: BuildSide,
  next: Step,
  task: TaskContext,
): Step {
  const { table, matched } = build;
  const { joinType } = join;
  const keyExprs = probeKeysOf(join);
  const keysOf = projectionOf(keyExprs, input, task);
  const codesOf = keysCoder(
    keyExprs.map(({ type }) => type),
    table.texts,
    'find',
  );
  const conditions = conjunctsOf(join.condition);
  const tested = columnsIn(conditions);
  const select = selectionOf(conditions, tested, task);

  /** Gives `columns` for pairs of rows. */
  function combiner(columns: readonly Column[]): (batch: Batch, pairs: Pairs) => Batch {
    const [probePlaces, buildPlaces] = [positionsOf(input), positionsOf(build.input)];
    const fromProbe = columns.flatMap(({ id }) => probePlaces.get(id) ?? []);
    const fromBuild = columns.flatMap(({ id }) => (buildPlaces.has(id) ? [table.columns[buildPlaces.get(id)!]] : []));
    return (batch, { probeRows, buildRows }) => {
      const isEachRowOnce = !table.matches && probeRows.length === batch.rowCount;
      const wanted = fromProbe.map((position) => batch.columns[position]);
      const [probe, built] = [isEachRowOnce ? wanted : gather(wanted, probeRows), gather(fromBuild, buildRows)];
      return {
        rowCount: probeRows.length,
        columns: columns.map(({ id }) => (probePlaces.has(id) ? probe : built).shift()!),
      };
    };
  }
  const [combineTested, combineOutput] = [combiner(tested), combiner(join.output)];

  /** Visits the pairs that satisfy the whole condition, until `visit` gives false. */
  function forEachPairs(batch: Batch, ids: Int32Array, visit: (pairs: Pairs, isLast: boolean) => boolean): boolean {
    for (const cursor = new MatchCursor(ids, table); !cursor.isDone; ) {
      task.checkCancelled();
      const wantsMore = withScratch(() => {
        const candidates = cursor.next(task.settings.batchRows);
        const kept = conditions.length > 0 ? select(combineTested(batch, candidates)) : undefined;
        const pairs = kept
          ? {
              probeRows: pick(candidates.probeRows, kept, scratch),
              buildRows: pick(candidates.buildRows, kept, scratch),
            }
          : candidates;
        if (matched) for (let i = 0; i < pairs.buildRows.length; i++) matched[pairs.buildRows[i]] = 1;
        return visit(pairs, cursor.isDone);
      });
      if (!wantsMore) return false;
    }
    return true;
  }

  function emitPairs(batch: Batch, ids: Int32Array): boolean {
    let unseen = 0;
    return forEachPairs(batch, ids, (found, isLast) => {
      const { probeRows } = found;
      if (
        joinType === 'single' &&
        table.matches &&
        probeRows.some((row, i) => row < (i === 0 ? unseen : probeRows[i - 1] + 1))
      )
        throw tooManyRows();
      const end = isLast ? batch.rowCount : Math.max(unseen, (probeRows.at(-1) ?? -1) + 1);
      const pairs = keepsUnmatchedProbeRows(join) ? padded(found, unseen, end, table.rowCount) : found;
      unseen = end;
      return pairs.probeRows.length === 0 || next.push(combineOutput(batch, pairs));
    });
  }

  function emitByExistence(batch: Batch, ids: Int32Array): boolean {
    const hasMatch = scratch.allocate(Uint8Array, batch.rowCount).fill(0);
    if (conditions.length === 0) for (let row = 0; row < ids.length; row++) hasMatch[row] = bit(ids[row] !== NOT_FOUND);
    else {
      forEachPairs(batch, ids, ({ probeRows }) => {
        for (let i = 0; i < probeRows.length; i++) {
          hasMatch[probeRows[i]] = 1;
          ids[probeRows[i]] = NOT_FOUND;
        }
        return true;
      });
    }
    const columns: Vector[] = join.output.map(({ id }) =>
      id === join.mark?.id ? numberVector(hasMatch) : batch.columns[positionsOf(input).get(id)!],
    );
    if (joinType === 'mark') return next.push({ rowCount: batch.rowCount, columns });
    const wanted = joinType === 'semi' ? 1 : 0;
    let count = 0;
    for (let row = 0; row < hasMatch.length; row++) {
      ids[count] = row;
      count += bit(hasMatch[row] === wanted);
    }
    return count === 0 || next.push({ rowCount: count, columns: gather(columns, ids.subarray(0, count)) });
  }

  const testsExistence = joinType === 'semi' || joinType === 'anti' || joinType === 'mark';
  return {
    push(batch) {
      const ids = scratch.allocate(Int32Array, batch.rowCount);
      const codes = codesOf(keysOf(batch));
      if ('ranks' in table.keys) findRanks(table.keys, codes[0], ids);
      else findKeys(table.keys, codes, ids);
      if (!testsExistence) return emitPairs(batch, ids);
      if (!matched) return emitByExistence(batch, ids);
      return table.matches && conditions.length === 0
        ? markKeys(ids, table.matches, matched)
        : forEachPairs(batch, ids, () => true);
    },
    finish: () => next.finish(),
  };
}
