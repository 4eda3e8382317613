// Guesses at what bringing cached rows up to date would cost, and at what a query would. The unit is one value read
// from a file. No answer depends on them.

import type { CachedRelation } from '../../logical/table.js';
import { splitKeyOf, type TableSnapshot } from '../../logical/table.js';
import type { PhysicalQuery } from '../../physical/plan.js';
import { partitionTest } from '../../runtime/pipeline/scans.js';
import type { Entry } from '../entry.js';
import type { CachedRows } from '../rows/cached-rows.js';
import { unaffectedIn } from '../rows/join-bounds.js';
import { hasChanged } from '../rows/source-changes.js';
import { type Sources, tableIn } from '../sources.js';
import { inputsOf, isScan, type Scan, scansOf } from './part.js';

/** A value in memory costs this share of one in a file. */
const MEMORY_COST = 0.2;
/** Making a block of a value costs this share. It counts where the groups are nearly as many as the rows. */
const STORING_COST = 0.6;
/** Up to this many new rows, and this share of a table, a refresh is too cheap to sway the choice of a plan. */
const MAX_FEW_ROWS = 10_000;
const MAX_FEW_SHARE = 0.01;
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

/** Whether a numbered table still has all the rows of another version. One count for each series tells. */
function hasOnlyGrown({ numbered }: TableSnapshot, before: TableSnapshot): boolean {
  if (!numbered) return false;
  let keptCount = 0;
  for (const { id, end } of before.numbered!.series()) keptCount += numbered.countOf({ seriesId: id, first: 0, end });
  return keptCount === before.statistics().rowCount;
}

/** Whether an entry lacks only a few new rows of tables that it follows. This usual case needs no look at its parts. */
export function lacksOnlyFewRows({ fillPlan, parts }: Entry, sources: Sources): boolean {
  for (const before of parts.tablesRead) {
    const table = tableIn(sources, before);
    if (table.version === before.version) continue;
    if (!fillPlan?.top.followed.has(table.identity) || !hasOnlyGrown(table, before)) return false;
    const seenCount = before.statistics().rowCount;
    const newCount = table.statistics().rowCount - seenCount;
    if (newCount > Math.min(MAX_FEW_ROWS, seenCount * MAX_FEW_SHARE)) return false;
  }
  return true;
}

/** The share of a table's rows that row-wise rows would have to read. They were made from the version `before`. */
function unseenShareOfTable(table: TableSnapshot, before: TableSnapshot, rows: CachedRows): number {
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

/** The share of the driver's rows that the changes to the other inputs may concern. */
function affectedShareOf(driver: Scan, rows: CachedRows, sources: Sources): number {
  const isUnaffected = unaffectedIn(sources, rows);
  const pieces =
    driver.kind === 'FileScan'
      ? driver.table.splits
      : rows.plan.rows
          .get(driver.relation)!
          .blocks()
          .map((block) => block?.summary ?? { rowCount: 1, statistics: undefined });
  const rowCountOf = (some: readonly { rowCount: number }[]) => some.reduce((sum, { rowCount }) => sum + rowCount, 0);
  return 1 - rowCountOf(pieces.filter(({ statistics }) => isUnaffected(statistics))) / Math.max(1, rowCountOf(pieces));
}

/** The work of following the changes since these rows were made, and that of computing them afresh. */
export type PendingWork = Readonly<{ pending: number; total: number }>;

/** Another entry may have caught up since these rows read it. */
function latestRowsOf(relation: CachedRelation, reader: CachedRows): CachedRows {
  const { entry } = relation as { entry?: Entry };
  return entry?.rows ?? reader.plan.rows.get(relation)!;
}

/** The rows that one guess has come to already, since many ways may lead to one entry. */
type Known = Map<CachedRows, PendingWork>;

const NO_WORK: PendingWork = { pending: 0, total: 0 };

const shareOf = ({ pending, total }: PendingWork) => pending / Math.max(1, total);

/** The share of the driver's rows that are new to row-wise rows. */
function unseenShareOf(driver: Scan, rows: CachedRows, sources: Sources, known: Known): number {
  if (!hasChanged(driver, rows, sources)) return 0;
  if (driver.kind === 'FileScan') return unseenShareOfTable(tableIn(sources, driver.table), driver.table, rows);
  return shareOf(pendingWorkOf(rows.plan.rows.get(driver.relation)!, sources, known));
}

export function pendingWorkOf(rows: CachedRows, sources: Sources, known: Known = new Map()): PendingWork {
  if (!known.has(rows)) known.set(rows, rows.isSnapshot() ? NO_WORK : guessedWorkOf(rows, sources, known));
  return known.get(rows)!;
}

function guessedWorkOf(rows: CachedRows, sources: Sources, known: Known): PendingWork {
  const { query } = rows.plan;
  const { driver, others } = rows.kind === 'rowWise' ? inputsOf(query) : { driver: undefined, others: scansOf(query) };
  // Reading partial rows costs little beside making them.
  const onlyMerges = rows.kind === 'merged' || rows.kind === 'union';
  const haveOthersChanged = !onlyMerges && others.some((scan) => hasChanged(scan, rows, sources));
  let pending = 0;
  let total = 0;
  const add = (scan: Scan, share: number) => {
    const read = scan.kind === 'InMemoryTableScan' ? latestRowsOf(scan.relation, rows) : undefined;
    const below = read ? pendingWorkOf(read, sources, known) : NO_WORK;
    let own = 0;
    if (scan.kind === 'FileScan') own = workOfScan(scan, sources, share >= 1);
    else if (!onlyMerges) own = read!.statistics().rowCount * scan.ordinals.length * MEMORY_COST;
    pending += below.pending + own * Math.min(1, share);
    total += below.total + own;
  };
  for (const scan of others) add(scan, haveOthersChanged ? 1 : 0);
  if (driver && isScan(driver))
    add(
      driver,
      unseenShareOf(driver, rows, sources, known) + (haveOthersChanged ? affectedShareOf(driver, rows, sources) : 0),
    );
  const storing = rows.kind === 'union' ? 0 : rows.statistics().rowCount * rows.schema.length * STORING_COST;
  return { pending: pending + storing * shareOf({ pending, total }), total: total + storing };
}

export const pendingShareOf = (rows: CachedRows, sources: Sources) => shareOf(pendingWorkOf(rows, sources));
