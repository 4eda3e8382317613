// What has changed in the tables that cached rows were made from.

import { difference, NO_ROWS } from '../../core/row-set.js';
import { type NumberedRows, type Split, splitKeyOf, type TableSnapshot } from '../../logical/table.js';
import { type Scan, scansOf } from '../refresh/part.js';
import { type Sources, tableIn } from '../sources.js';
import type { CachedRows } from './cached-rows.js';

/** Whether a scan of the reader's plan may give other rows over these sources. */
export function hasChanged(scan: Scan, reader: CachedRows, sources: Sources): boolean {
  if (scan.kind === 'FileScan') return tableIn(sources, scan.table).version !== scan.table.version;
  const rows = reader.plan.rows.get(scan.relation)!;
  return !rows.isSnapshot() && scansOf(rows.plan.query).some((below) => hasChanged(below, rows, sources));
}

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
