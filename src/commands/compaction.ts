// OPTIMIZE and VACUUM.

import { contentsOf, displayNameOf, type Entry } from '../cache/entry.js';
import type { TableDefinition } from '../catalog/definitions.js';
import { settledOrLate } from '../core/pauses.js';
import { arrayType, field, STRING } from '../core/types.js';
import type { StatementContext } from '../engine/statement-context.js';
import { erasingRewrites, optimizingRewrites } from '../tables/compaction-plan.js';
import { isIdentityOf } from '../tables/table-reader.js';
import { type Command, outputOfRows } from './output.js';
import { requireManagedTable } from './tables.js';

/** How long a statement waits for the queries that are still reading the files that it replaced. */
const READER_GRACE_MS = 1000;

/** It does not wait for good, since the caller may be in the middle of reading a stream. */
async function letRetiredFilesGo({ engine: { retiredFiles }, execution }: StatementContext): Promise<void> {
  retiredFiles.release(execution);
  const gone = retiredFiles.presentHoldsEnded();
  retiredFiles.hold(execution);
  await settledOrLate(gone, READER_GRACE_MS);
}

export const optimizeTable: Command<'Optimize'> = async ({ name }, context) => {
  const table = requireManagedTable(name, 'OPTIMIZE', context);
  await context.engine.compactor.rewriteNow(table.id, optimizingRewrites, context.execution);
  await letRetiredFilesGo(context);
};

/** Any block may have a deleted value in a dictionary or a bound, so all go. Gives the manual snapshots, which stay. */
async function eraseFromCache(table: TableDefinition, context: StatementContext): Promise<Entry[]> {
  const { engine, settings, execution } = context;
  const { cache, store } = engine;
  const readsTable = ({ definition: { dependencies, sources } }: Entry) =>
    dependencies.has(table.id) || [...sources.keys()].some((identity) => isIdentityOf(identity, table));
  const dependents = cache.entries.filter(readsTable);
  const emptied = dependents.filter(({ spec }) => !spec.isManual);
  const wasInUse = emptied.filter((entry) => !entry.spec.isAutomatic && contentsOf(entry).rowCount > 0);
  for (const entry of emptied) cache.empty(entry);
  await store.flushed();
  store.removeUnreferenced();
  for (const entry of wasInUse) {
    // The rows are erased whatever happens here, and the next query that needs the entry reports its fault.
    const refill = async () => cache.acquireRows(entry, await entry.spec.analyze(), settings).fill(execution);
    if (cache.byOrigin(entry.origin) === entry) await refill().catch(() => {});
  }
  return dependents.filter(({ spec, rows }) => spec.isManual && rows?.wasFilled);
}

export const vacuum: Command<'Vacuum'> = async ({ name }, context) => {
  const { catalog, compactor } = context.engine;
  const table = requireManagedTable(name, 'VACUUM', context);
  await compactor.rewriteNow(table.id, erasingRewrites, context.execution);
  await letRetiredFilesGo(context);
  if (catalog.isDurable) catalog.store.scrub();
  const snapshots = await eraseFromCache(table, context);
  return outputOfRows([field('snapshots', arrayType(STRING, false), false)], [[snapshots.map(displayNameOf)]]);
};
