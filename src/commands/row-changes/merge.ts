// Runs MERGE.

import { Checkpoint } from '../../cache/checkpoint.js';
import { contentsOf } from '../../catalog/catalog.js';
import { selectRows } from '../../columnar/row-selection.js';
import { readerOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { RowSetBuilder } from '../../core/row-set.js';
import { StorageLevel } from '../../core/storage-level.js';
import { INT } from '../../core/types.js';
import { columnsIn, contains, idsOf } from '../../logical/expression.js';
import { cachedScan, keepColumns, outputOf, type Plan } from '../../logical/plan.js';
import { estimateOf } from '../../optimizer/estimates.js';
import type { RowIds } from '../../tables/row-ids.js';
import type { Command } from '../output.js';
import { inTurn } from '../tables.js';
import { ChangedTable } from './changed-table.js';
import {
  analyzeMerge,
  hasClause,
  joinedToSource,
  type Merge,
  mergePlanOf,
  needsSingleMatches,
  OUTCOMES,
} from './merge-plan.js';
import { countOf, RowIdCollector } from './row-id-collector.js';

/** Finding the matches first pays if the target has this many rows, and this many for each row of the source. */
const MIN_ROWS_TO_NARROW = 10_000;
const MIN_ROWS_PER_SOURCE_ROW = 2;

/** Sorts the rows of a merge's plan by their outcomes. */
class Outcomes {
  insertedCount = 0;
  updatedCount = 0;
  removed: RowIds = new Map();

  async *newRows(batches: AsyncIterable<Batch>, needsSingleMatch: boolean): AsyncGenerator<Batch> {
    const seen = new RowIdCollector();
    const removed = new RowIdCollector();
    for await (const batch of batches) {
      const outcomeAt = readerOf(batch.columns[2], INT);
      if (needsSingleMatch) seen.addRows(batch, (row) => outcomeAt(row) !== OUTCOMES.insert);
      removed.addRows(batch, (row) => outcomeAt(row) === OUTCOMES.delete || outcomeAt(row) === OUTCOMES.update);
      const written = new RowSetBuilder();
      for (let row = 0; row < batch.rowCount; row++) {
        const outcome = outcomeAt(row);
        if (outcome === OUTCOMES.insert) this.insertedCount++;
        else if (outcome === OUTCOMES.update) this.updatedCount++;
        else continue;
        written.add(row, row + 1);
      }
      const rows = selectRows({ ...batch, columns: batch.columns.slice(3) }, written.build());
      if (rows.rowCount > 0) yield rows;
    }
    if (countOf(seen.build()) < seen.addedCount)
      throw new SqlError(
        'MERGE_CARDINALITY_VIOLATION',
        'A row of the target matches more than one row of the source. Remove the duplicates from the source, or narrow the ON condition.',
      );
    this.removed = removed.build();
  }
}

async function apply(merge: Merge, targetRows: Plan, changed: ChangedTable): Promise<void> {
  const outcomes = new Outcomes();
  const batches = changed.run(mergePlanOf(merge, targetRows, changed));
  await changed.commit(outcomes.newRows(batches, needsSingleMatches(merge)), () => outcomes.removed);
  const { insertedCount, updatedCount, removed } = outcomes;
  changed.report(insertedCount, updatedCount, countOf(removed) - updatedCount);
}

/** Whether an update keeps or reads values of the target that the join does not read anyway. */
function readsMoreThanKeys({ on, clauses }: Merge, { target }: ChangedTable): boolean {
  const keys = idsOf(columnsIn([on]));
  const read = idsOf(columnsIn(clauses.flatMap(({ values = [] }) => values)));
  return target.columns.some(({ column }) => read.has(column.id) && !keys.has(column.id));
}

/** The source is read twice, and must give the same rows each time, whatever limits or random values it has. */
function checkpointOfSource({ source, on, clauses }: Merge, { table, context }: ChangedTable) {
  const used = idsOf(columnsIn([on, ...clauses.flatMap(({ condition = on, values = [] }) => [condition, ...values])]));
  const schema = outputOf(source).filter(({ id }) => used.has(id));
  const planned = context.plan(keepColumns(source, schema), new Set([table.id]));
  const { engine, settings } = context;
  const estimatedRows = estimateOf(planned.optimized).rowCount;
  const isWorthIt = estimatedRows * MIN_ROWS_PER_SOURCE_ROW <= contentsOf(context.loader.snapshot, table.id).rowCount;
  if (!isWorthIt || schema.length === 0) return undefined;
  const folders = () => engine.blockFolders(settings);
  const spec = { level: StorageLevel.MEMORY_ONLY, settings, estimatedRows, schema, folders };
  const checkpoint = new Checkpoint(spec, context.acquire(planned), engine);
  context.execution.onEnd(() => checkpoint.rows.disown());
  return cachedScan(checkpoint, schema);
}

export const mergeRows: Command<'Merge'> = (statement, outer) =>
  inTurn(statement.name, outer, async (context) => {
    const changed = await ChangedTable.load(statement, 'MERGE', context);
    const terms = statement.clauses.flatMap(({ condition, assignments = [] }) => [
      condition,
      ...assignments.map(({ value }) => value),
    ]);
    const mentions = { terms: [statement.on, ...terms], source: statement.source };
    const merge = await changed.analyze(mentions, (analyzer) => analyzeMerge(statement, changed, analyzer));
    const mayNarrow =
      changed.rowCount >= MIN_ROWS_TO_NARROW &&
      !hasClause(merge, 'notMatchedBySource') &&
      !contains(merge.on, 'Subquery') &&
      readsMoreThanKeys(merge, changed);
    const source = mayNarrow ? checkpointOfSource(merge, changed) : undefined;
    if (!source) return apply(merge, changed.target.plan, changed);
    // The matches are found from the keys alone, and the other columns are read only where there is one.
    const steady = { ...merge, source };
    const matched = await changed.idsOf(joinedToSource('semi', changed.target.plan, steady));
    return apply(steady, changed.only(matched), changed);
  });
