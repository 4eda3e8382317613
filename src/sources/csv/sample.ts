// The first rows of a CSV file, from which its layout is told.
import { type CsvDialect, CsvRecords } from '../../core/csv-records.js';
import { bufferOf } from '../../core/value-text.js';
import type { Window } from '../text/source.js';
import { isFilled, recordMayBeComment } from './cells.js';

export type SampleRow = Readonly<{
  cells: readonly string[];
  /** Its offset in the file. */
  start: number;
  hasStrayQuote: boolean;
  mayBeComment: boolean;
  followsBlankLine: boolean;
}>;

const SAMPLE_RECORDS = 200;
const SHORT_SAMPLE_BYTES = 64 << 10;

export const filledCount = ({ cells }: SampleRow) => cells.filter(isFilled).length;

/** What is left of the window from an offset in the file. */
export const windowFrom = (window: Window, offset: number): Window => ({
  ...window,
  bytes: window.bytes.subarray(offset - window.offset),
  offset,
});

/** Blank rows are left out, unless there are no others. `byteCount` is how much of the window was read. */
export function sampleRows(window: Window, dialect: CsvDialect): Readonly<{ rows: SampleRow[]; byteCount: number }> {
  const records = new CsvRecords(dialect);
  if (window.bytes.length > SHORT_SAMPLE_BYTES)
    records.scan({ ...window, bytes: window.bytes.subarray(0, SHORT_SAMPLE_BYTES), isLast: false }, SAMPLE_RECORDS);
  if (records.count < SAMPLE_RECORDS) records.scan(window, SAMPLE_RECORDS);
  const all = Array.from({ length: records.count }, (_, record): SampleRow => {
    const start = records.recordStarts[record];
    const before = bufferOf(window.bytes).toString('latin1', Math.max(0, start - 3), start);
    return {
      cells: records.cellsOf(record),
      start: window.offset + start,
      hasStrayQuote: records.problems.has(record) || records.partlyQuoted.has(record),
      mayBeComment: recordMayBeComment(records, record),
      followsBlankLine: /(\n\r?\n|\r\r)$/.test(before) || (record > 0 && records.isBlankFrom(record - 1, 0)),
    };
  });
  const filled = all.filter((row) => filledCount(row) > 0);
  return { rows: filled.length > 0 ? filled : all, byteCount: records.byteCount };
}

/** The number of fields that most rows with a delimiter have, or 1. */
export function usualWidth(rows: readonly SampleRow[]): number {
  const counts = new Map<number, number>();
  for (const { cells, mayBeComment } of rows)
    if (cells.length > 1 && !mayBeComment) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const byFrequency = [...counts].sort(([widthA, countA], [widthB, countB]) => countB - countA || widthB - widthA);
  return byFrequency[0]?.[0] ?? 1;
}
