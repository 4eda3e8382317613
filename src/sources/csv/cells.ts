// Tests on the text of cells, for telling a file's layout.
import type { CsvRecords } from '../../core/csv-records.js';
import { ColumnProfile, DATE_READINGS, NUMBER_READINGS } from '../text/column-profile.js';

export const isFilled = (cell: string | undefined) => Boolean(cell?.trim());

/** Undefined unless the filled cells are all of one of these kinds. */
export function kindOf(cells: readonly (string | undefined)[]): 'number' | 'date' | 'boolean' | undefined {
  const profile = new ColumnProfile({ detect: 'true' });
  // A code such as 007 stays text in a table, but it is no more a column's name than 7 is.
  for (const cell of cells) profile.add(/^\s*\+?\d+\s*$/.test(cell ?? '') ? '1' : (cell ?? ''));
  if (profile.isEmpty || profile.readings === 0) return undefined;
  return profile.readings & NUMBER_READINGS ? 'number' : profile.readings & DATE_READINGS ? 'date' : 'boolean';
}

/** `# a, b` and `#note` may be comments, but `#fff,white` is a row. */
export const mayBeComment = (line: string, fieldCount: number) =>
  /^#[ #]/.test(line) || (line[0] === '#' && fieldCount === 1);

export const recordMayBeComment = (records: CsvRecords, record: number) =>
  !records.problems.has(record) && mayBeComment(records.rawTextOf(record), records.widthOf(record));
