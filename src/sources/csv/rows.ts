// Sorts a window's records into rows of data, blank rows and malformed ones.
import type { Options } from '../../logical/syntax.js';
import { detects, flagOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { malformedRecord, modeOf } from '../text/malformed.js';
import { type ByteRange, scanWindows, splitRanges } from '../text/source.js';
import type { Layout } from './layout.js';
import { endOfRecords, Records } from './scanner.js';

/** `rows` are numbers of records. `malformed` are those among them that PERMISSIVE mode lets through. */
export type Rows = Readonly<{ records: Records; rows: Int32Array; malformed: Set<number> }>;

/** Hearth writes a row of NULLs as `"",,`, to tell it from the rows that spreadsheets leave blank. */
function isBlank(records: Records, record: number, width: number, skipsEmptyCells: boolean): boolean {
  const first = records.firstFields[record];
  const recordWidth = records.widthOf(record);
  if (!(skipsEmptyCells || (recordWidth === 1 && width > 1)) || !records.isBlankFrom(record, 0)) return false;
  return !records.isQuoted(first) || (recordWidth > 1 && records.isQuoted(first + recordWidth - 1));
}

function problemWith(records: Records, record: number, width: number, minWidth: number) {
  const broken = records.problems.size > 0 ? records.problems.get(record) : undefined;
  if (broken) return { position: broken.field - records.firstFields[record], reason: broken.reason };
  const found = records.widthOf(record);
  if (found >= minWidth && (found <= width || records.isBlankFrom(record, width))) return undefined;
  const reason = `the row has ${found} ${found === 1 ? 'field' : 'fields'}, not ${width} (see the options \`sep\` and \`skipRows\`)`;
  return { position: Math.min(found, width), reason };
}

/** The names that a delimiter at the end of the header line has not made up. */
export const namedCount = ({ names, hasHeader }: Layout) =>
  hasHeader ? names.findLastIndex((name, i) => name !== `_c${i}`) + 1 : names.length;

/** Inference and reading share them, since finding them takes a pass over the file. */
export const rangesOf = oncePerVersion((_, { source, start, end, dialect }: Layout) => {
  const records = new Records(dialect);
  return splitRanges(source, { start, end }, (bytes) => endOfRecords(bytes, records));
});

/** `names` are those of the fields that a row should have. */
export async function* rowsOf(
  layout: Layout,
  range: ByteRange,
  names: readonly string[],
  options: Options,
): AsyncIterable<Rows> {
  const mode = modeOf(options);
  const skipsEmptyCells = flagOption(options, 'skipBlankRows') ?? detects(options);
  const minWidth = layout.hasHeader ? namedCount(layout) : names.length;
  const scanner = new Records(layout.dialect);
  for await (const records of scanWindows(layout.source, range, (window) => scanner.scan(window))) {
    const [rows, malformed] = [new Int32Array(records.count), new Set<number>()];
    let count = 0;
    for (let record = 0; record < records.count; record++) {
      if (isBlank(records, record, names.length, skipsEmptyCells)) continue;
      const problem = problemWith(records, record, names.length, minWidth);
      if (problem && mode === 'FAILFAST') {
        const column = names[problem.position] ?? problem.position + 1;
        throw await malformedRecord(layout.source, {
          offset: records.offset + records.recordStarts[record],
          column,
          reason: problem.reason,
        });
      }
      if (problem && mode === 'DROPMALFORMED') continue;
      if (problem) malformed.add(record);
      rows[count++] = record;
    }
    yield { records, rows: rows.subarray(0, count), malformed };
  }
}
