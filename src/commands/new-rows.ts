// The rows that a statement writes, on their way to a table or a path.

import type { LentBatch } from '../columnar/vector.js';
import { type Batch, baseOf, indexesOf, type Vector } from '../columnar/vector.js';
import { cancelled, SqlError } from '../core/errors.js';
import type { Field } from '../core/types.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { Plan } from '../logical/plan.js';
import type { TableLayout } from '../logical/table.js';
import { lendBatches, streamBatches } from '../runtime/streams.js';
import type { WriteHost } from '../sources/writing/partitioned-writer.js';
import type { Overwrite } from './partition-choice.js';
import { replacedTablesIn, type TableTest } from './snapshot-guard.js';

/** Without `overwrite` the rows are added. */
export type Write = Readonly<{
  /** They have the layout's columns. */
  rows: Plan | AsyncIterable<Batch>;
  layout: TableLayout;
  overwrite?: Overwrite;
  /** The id of a table in whose place the new one comes. */
  replacedId?: string;
}>;

/** About what a request to encode rows takes, with its copies on both threads. */
const BYTES_PER_REQUEST = 128 << 20;

export function writeHostOf(context: StatementContext): WriteHost {
  const { runtime, account } = context.execution;
  const { workers, pool } = runtime;
  return {
    assertWanted: () => context.assertWanted(),
    async encode(request) {
      if (context.execution.isCancelled) throw cancelled();
      // The rows may lie in the execution's memory.
      return context.execution.track(workers.run(account, { kind: 'encode', request }, () => undefined));
    },
    maxRequests: Math.max(1, Math.min(workers.threads + 1, Math.floor(pool.budgetBytes / BYTES_PER_REQUEST))),
  };
}

export function hasNull(vector: Vector): boolean {
  const { nulls } = baseOf(vector);
  if (!nulls) return false;
  return indexesOf(vector)?.some((row) => nulls[row] !== 0) ?? nulls.subarray(0, vector.length).includes(1);
}

export const nullNotAllowed = (name: string) =>
  new SqlError('NOT_NULL_ASSERT_VIOLATION', `\`${name}\` is NOT NULL, and cannot take a NULL.`);

/** `columns` are the declared ones of a table, in the order of the batches' columns. */
export function assertNoForbiddenNull(batch: Batch, columns: readonly Field[]): void {
  const violated = columns.find(({ nullable }, i) => !nullable && hasNull(batch.columns[i]));
  if (violated) throw nullNotAllowed(violated.name);
}

/** `isReplaced` picks the tables whose rows the statement changes. They are read from their files. */
const boundForWrite = (plan: Plan, isReplaced: TableTest, context: StatementContext) =>
  context.acquire(context.plan(plan, replacedTablesIn(plan, isReplaced)));

export const runForWrite = (plan: Plan, isReplaced: TableTest, context: StatementContext): AsyncGenerator<Batch> =>
  streamBatches(boundForWrite(plan, isReplaced, context), context.execution, true);

/** Checks the rows against the table's declared `columns`, if it has any, and counts them. */
export async function* batchesOf(
  { rows, layout }: Write,
  { columns = [] }: Readonly<{ columns?: readonly Field[] }>,
  isReplaced: TableTest,
  context: StatementContext,
): AsyncGenerator<LentBatch> {
  const { metrics } = context.execution;
  const required = new Set(columns.filter(({ nullable }) => !nullable).map(({ name }) => name));
  const declared = layout.schema.map((column) => ({ ...column, nullable: !required.has(column.name) }));
  Object.assign(metrics, { insertedRows: 0, updatedRows: 0, deletedRows: 0 });
  await context.execution.pause();
  const batches = 'kind' in rows ? lendBatches(boundForWrite(rows, isReplaced, context), context.execution) : rows;
  for await (const batch of batches) {
    assertNoForbiddenNull(batch, declared);
    metrics.insertedRows! += batch.rowCount;
    yield batch;
  }
}
