// What has changed in the tables that cached rows were made from.

import { difference, NO_ROWS } from '../../core/row-set.js';
import { type NumberedRows, type Split, splitKeyOf, type TableSnapshot } from '../../logical/table.js';
import { type Scan, scansOf } from '../refresh/part.js';
import { type Sources, tableIn } from '../sources.js';
import type { CachedRows } from './cached-rows.js';

const knownTables = new WeakMap<CachedRows, ReadonlySet<TableSnapshot>>();

function tablesBehind(scan: Scan, reader: CachedRows): ReadonlySet<TableSnapshot> {
  if (scan.kind === 'FileScan') return new Set([scan.table]);
  const rows = reader.plan.rows.get(scan.relation)!;
  if (!knownTables.has(rows)) {
    const scans = rows.isSnapshot() ? [] : scansOf(rows.plan.query);
    knownTables.set(rows, new Set(scans.flatMap((below) => [...tablesBehind(below, rows)])));
  }
  return knownTables.get(rows)!;
}

/** Whether a scan of the reader's plan may give other rows over these sources. */
export const hasChanged = (scan: Scan, reader: CachedRows, sources: Sources) =>
  [...tablesBehind(scan, reader)].some((table) => tableIn(sources, table).version !== table.version);

function numberedSplitsOnlyIn(own: NumberedRows, other: NumberedRows): Split[] {
  const otherEnds = new Map(other.series().map(({ id, end }) => [id, end]));
  return own.series().flatMap(({ id: seriesId, end }) => {
    const otherEnd = otherEnds.get(seriesId);
    const shared = otherEnd === undefined ? NO_ROWS : other.numbersOf({ seriesId, first: 0, end: otherEnd });
    const numbers = difference(own.numbersOf({ seriesId, first: 0, end }), shared);
    return own.splitsOf(seriesId, numbers).map(({ split }) => split);
  });
}

/** The splits that hold the rows which the other version lacks. */
export function splitsOnlyIn(own: TableSnapshot, other: TableSnapshot): Split[] {
  if (own.version === other.version) return [];
  if (own.numbered && other.numbered) return numberedSplitsOnlyIn(own.numbered, other.numbered);
  const shared = new Set(other.splits.map(splitKeyOf));
  return own.splits.filter((split) => !shared.has(splitKeyOf(split)));
}
