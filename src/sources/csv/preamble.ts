// The comments and titles above a table. What could also be a row is never skipped: the reader asks for an option.
import { type CsvDialect, CsvRecords } from '../../core/csv-records.js';
import { bufferOf } from '../../core/value-text.js';
import type { Window } from '../text/source.js';
import { isFilled, kindOf, mayBeComment } from './cells.js';
import { firstRowRole, hasProvenHeader } from './header.js';
import { filledCount, type SampleRow, sampleRows, usualWidth, windowFrom } from './sample.js';

const MAX_TITLE_ROWS = 20;

/** `start` is the offset in the file after the lines. If they are `doubtful`, they may be rows instead. */
export type Preamble = Readonly<{ start: number; isDoubtful: boolean }>;

/** Comments are taken line by line, since a quote in one opens no field. */
export function leadingComments(window: Window, dialect: CsvDialect): Preamble {
  const none = { start: window.offset, isDoubtful: false };
  const records = new CsvRecords({ ...dialect, keepsLineBreaks: 'nowhere' });
  const text = bufferOf(window.bytes).toString('latin1');
  const comments: Readonly<{ start: number; end: number; width: number }>[] = [];
  for (const { 0: skipped, 1: line, index } of text.matchAll(/[\r\n]*(#[^\r\n]*)/gy)) {
    const end = index + skipped.length;
    const width = records
      .scan({ bytes: window.bytes.subarray(end - line.length, end), offset: 0, isLast: true })
      .widthOf(0);
    if (!mayBeComment(line, width)) break;
    comments.push({ start: window.offset + index, end: window.offset + end, width });
  }
  const last = comments.at(-1);
  const rows = last ? sampleRows(windowFrom(window, last.end), dialect).rows : [];
  if (!last || rows.length === 0) return none;
  const tableWidth = usualWidth(rows);
  const firstLikeRow = comments.find(({ width }) => width === tableWidth);
  if (!firstLikeRow || hasProvenHeader(rows)) return { start: last.end, isDoubtful: false };
  // Some programs write the header as a comment.
  const endsWithHeader = firstLikeRow === last && firstRowRole(rows) === 'data';
  return { start: endsWithHeader ? last.start : last.end, isDoubtful: !endsWithHeader };
}

/** One cell of text, or one sentence whose commas are followed by spaces. */
const isProse = ({ cells: [first, ...rest] }: SampleRow) =>
  isFilled(first) && !kindOf([first]) && rest.every((cell) => !isFilled(cell) || cell.startsWith(' '));

/** Undefined if the rows begin with the table. */
export function leadingTitles(rows: readonly SampleRow[]): Preamble | undefined {
  const width = usualWidth(rows);
  const isNarrow = (row: SampleRow) =>
    row.cells.length < width ||
    (isFilled(row.cells[0]) && !isFilled(row.cells.at(-1)) && filledCount(row) * 2 <= width);
  const count = rows.findIndex((row) => !isNarrow(row));
  if (count <= 0 || count > MAX_TITLE_ROWS) return undefined;
  const titles = rows.slice(0, count);
  const table = rows.slice(count);
  const [header] = table;
  if (firstRowRole(table) === 'data' || titles.some((title) => filledCount(title) >= filledCount(header)))
    return undefined;
  const hasWords = /\S\s+\S/.test(titles[0].cells[0]);
  const isLoneLine = count === 1 && titles[0].cells.length === 1;
  const isProven = hasProvenHeader(table);
  const isTitle = header.followsBlankLine ? isProven || isLoneLine : isProven && isLoneLine && hasWords;
  if (isTitle && titles.every(isProse)) return { start: header.start, isDoubtful: false };
  const mayBeTitle = header.followsBlankLine || isProven || (hasWords && width > 2);
  return mayBeTitle ? { start: header.start, isDoubtful: true } : undefined;
}
