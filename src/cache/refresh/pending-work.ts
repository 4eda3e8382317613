// Guesses at what bringing cached rows up to date would cost, and at what a query would. The unit is one value read
// from a file. No answer depends on them.

import { splitKeyOf, type TableSnapshot } from '../../logical/table.js';
import type { PhysicalQuery } from '../../physical/plan.js';
import { partitionTest } from '../../runtime/pipeline/scans.js';
import type { CachedRows } from '../rows/cached-rows.js';
import { type Sources, tableIn } from '../sources.js';
import { inputsOf, isScan, type Scan, scansOf } from './part.js';

/** A value in memory costs this share of one in a file. */
const MEMORY_COST = 0.2;
/** Other formats read every column, whichever a query needs. */
const COLUMNAR_FORMATS = ['parquet', 'arrow'];

function workOfScan(scan: Scan, sources: Sources, skipsSplits: boolean): number {
  const columnCount = Math.max(1, scan.ordinals.length);
  if (scan.kind === 'InMemoryTableScan') return scan.relation.statistics().rowCount * columnCount * MEMORY_COST;
  const table = tableIn(sources, scan.table);
  const width = table.numbered || COLUMNAR_FORMATS.includes(table.format) ? columnCount : table.schema.length;
  if (!skipsSplits || scan.filters.length === 0) return table.statistics().rowCount * width;
  const isNeeded = partitionTest(scan, []);
  return table.splits.reduce((sum, split) => sum + (isNeeded(split.statistics) ? split.rowCount * width : 0), 0);
}

/** It leaves out the refreshing of the cached rows that the query reads. */
export const workOfQuery = (query: PhysicalQuery, sources: Sources) =>
  scansOf(query).reduce((sum, scan) => sum + workOfScan(scan, sources, true), 0);

function hasChanged(scan: Scan, reader: CachedRows, sources: Sources): boolean {
  if (scan.kind === 'FileScan') return tableIn(sources, scan.table).version !== scan.table.version;
  const rows = reader.plan.rows.get(scan.relation)!;
  return !rows.isSnapshot() && scansOf(rows.plan.query).some((below) => hasChanged(below, rows, sources));
}

/** The share of a table's rows that row-wise rows would have to read. They were made from the version `before`. */
function unseenShareOf(table: TableSnapshot, before: TableSnapshot, rows: CachedRows): number {
  let seenCount = 0;
  if (table.numbered) {
    const blocks = rows.blocks();
    for (const [i, { span }] of (rows.pieces() ?? []).entries()) {
      const liveCount = table.numbered.countOf(span!);
      if (liveCount === span!.liveCount) seenCount += liveCount;
      else if (blocks[i]?.summary.rowNumbers) seenCount += liveCount * (1 - MEMORY_COST);
    }
  } else {
    const seen = new Set(before.splits.map(splitKeyOf));
    for (const split of table.splits) if (seen.has(splitKeyOf(split))) seenCount += split.rowCount;
  }
  return 1 - seenCount / Math.max(1, table.statistics().rowCount);
}

/** The work of following the changes since these rows were made, and that of computing them afresh. */
export type PendingWork = Readonly<{ pending: number; total: number }>;

export function pendingWorkOf(rows: CachedRows, sources: Sources): PendingWork {
  const { query } = rows.plan;
  const { driver, others } = rows.kind === 'rowWise' ? inputsOf(query) : { driver: undefined, others: scansOf(query) };
  const changes = (scan: Scan) => hasChanged(scan, rows, sources);
  const onlyMerges = rows.kind === 'merged' || rows.kind === 'union';
  const isRedone = !onlyMerges && others.some(changes);
  let pending = 0;
  let total = 0;
  for (const scan of driver && isScan(driver) ? [driver, ...others] : others) {
    let own = 0;
    let changedShare = 0;
    if (scan.kind === 'FileScan') {
      own = workOfScan(scan, sources, isRedone);
      if (scan === driver && changes(scan))
        changedShare = unseenShareOf(tableIn(sources, scan.table), scan.table, rows);
    } else {
      const read = rows.plan.rows.get(scan.relation)!;
      const latest = read.latest();
      const below = latest.isSnapshot() ? { pending: 0, total: 0 } : pendingWorkOf(latest, sources);
      own = onlyMerges ? 0 : latest.statistics().rowCount * scan.ordinals.length * MEMORY_COST;
      const unseen = latest === read || read.isSnapshot() ? below : pendingWorkOf(read, sources);
      changedShare = unseen.pending / Math.max(1, unseen.total);
      pending += below.pending;
      total += below.total;
    }
    total += own;
    pending += own * (isRedone ? 1 : changedShare);
  }
  return { pending, total };
}
