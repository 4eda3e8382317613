// The probe side of a hash join. Its output keeps the order of the probe rows.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { gather, pick } from '../../columnar/select.js';
import { NOT_FOUND } from '../../columnar/text-set.js';
import { type Batch, numberVector, type Vector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { type Column, columnsIn, conjunctsOf } from '../../logical/expression.js';
import { type HashJoin, keepsUnmatchedProbeRows, probeKeysOf } from '../../physical/plan.js';
import { rowsWhere } from '../hashing/ids.js';
import { positionsOf } from '../kernels/expression.js';
import { selectionOf } from '../kernels/selection.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { AlternativesCursor } from './alternatives.js';
import type { PairCursor } from './join-pairs.js';
import { foundFlags, MatchCursor, markKeys, markRows, type Pairs, padded, settleRows } from './join-pairs.js';
import type { JoinTable } from './join-table.js';
import { alternativesOf } from './join-table.js';
import { keyLookupOf } from './key-lookup.js';
import { rangeCursorsOf } from './range-join.js';

/** `input` has the table's columns. `matched` has a byte per build row, shared by all tasks, which only ever set it to 1. */
export type BuildSide = Readonly<{ table: JoinTable; input: readonly Column[]; matched: Uint8Array | undefined }>;

export const tooManyRows = () =>
  new SqlError('SCALAR_SUBQUERY_TOO_MANY_ROWS', 'A scalar subquery gave more than one row.');

export function probeStep(
  join: HashJoin,
  input: readonly Column[],
  build: BuildSide,
  next: Step,
  task: TaskContext,
): Step {
  const { table, matched } = build;
  const { joinType } = join;
  const lookups = alternativesOf(join).map((keys, i) =>
    keyLookupOf(table.alternatives[i], probeKeysOf({ ...join, keys }), input, task),
  );
  const rangeCursorOf = table.order && rangeCursorsOf(join, input, table.matches!, table.order, task);
  const testsExistence = joinType === 'semi' || joinType === 'anti' || joinType === 'mark';
  const conditions = conjunctsOf(join.condition);
  const tested = columnsIn(conditions);
  const select = conditions.length > 0 ? selectionOf(conditions, tested, task) : undefined;

  /** Gives `columns` for pairs of rows. */
  function combiner(columns: readonly Column[]): (batch: Batch, pairs: Pairs) => Batch {
    const probePlaces = positionsOf(input);
    const buildPlaces = positionsOf(build.input);
    const fromProbe = columns.flatMap(({ id }) => probePlaces.get(id) ?? []);
    const fromBuild = columns.flatMap(({ id }) => (buildPlaces.has(id) ? [table.columns[buildPlaces.get(id)!]] : []));
    return (batch, { probeRows, buildRows }) => {
      const isEachRowOnce = !table.matches && probeRows.length === batch.rowCount;
      const wanted = fromProbe.map((position) => batch.columns[position]);
      const probe = isEachRowOnce ? wanted : gather(wanted, probeRows);
      const built = gather(fromBuild, buildRows);
      return {
        rowCount: probeRows.length,
        columns: columns.map(({ id }) => (probePlaces.has(id) ? probe : built).shift()!),
      };
    };
  }
  const combineTested = combiner(tested);
  const combineOutput = combiner(join.output);

  /** With alternatives, an id says only that its row is still open. */
  const idsOf = (batch: Batch) =>
    join.alternatives ? scratch.allocate(Int32Array, batch.rowCount).fill(0) : lookups[0](batch);

  function cursorOf(batch: Batch, ids: Int32Array): PairCursor {
    if (join.alternatives)
      return new AlternativesCursor(
        ids,
        lookups.map((lookUp) => lookUp(batch)),
        table,
      );
    return rangeCursorOf?.(batch, ids, testsExistence && !matched) ?? new MatchCursor(ids, table);
  }

  /** Visits the pairs that satisfy the whole condition, until `visit` gives false. */
  function forEachPairs(batch: Batch, ids: Int32Array, visit: (pairs: Pairs, isLast: boolean) => boolean): boolean {
    for (const cursor = cursorOf(batch, ids); !cursor.isDone; ) {
      task.checkCancelled();
      const wantsMore = withScratch(() => {
        const candidates = cursor.next(task.settings.batchRows);
        const kept = select?.(combineTested(batch, candidates));
        const pairs = kept
          ? {
              probeRows: pick(candidates.probeRows, kept, scratch),
              buildRows: pick(candidates.buildRows, kept, scratch),
            }
          : candidates;
        if (matched) markRows(pairs.buildRows, matched);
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

  /** Sets the id of each row without a pair to NOT_FOUND. */
  function keepMatching(batch: Batch, ids: Int32Array): void {
    const kept = scratch.allocate(Int32Array, ids.length).fill(NOT_FOUND);
    forEachPairs(batch, ids, ({ probeRows }) => settleRows(probeRows, ids, kept));
    ids.set(kept);
  }

  function emitByExistence(batch: Batch, ids: Int32Array): boolean {
    if (conditions.length > 0) keepMatching(batch, ids);
    const columns: Vector[] = join.output.map(({ id }) =>
      id === join.mark?.id ? numberVector(foundFlags(ids)) : batch.columns[positionsOf(input).get(id)!],
    );
    if (joinType === 'mark') return next.push({ rowCount: batch.rowCount, columns });
    const rows = rowsWhere(ids, joinType === 'semi');
    return rows.length === 0 || next.push({ rowCount: rows.length, columns: gather(columns, rows) });
  }

  return {
    push(batch) {
      const ids = idsOf(batch);
      if (!testsExistence) return emitPairs(batch, ids);
      if (!matched) return emitByExistence(batch, ids);
      return table.matches && conditions.length === 0
        ? markKeys(ids, table.matches, matched)
        : forEachPairs(batch, ids, () => true);
    },
    finish: () => next.finish(),
  };
}
