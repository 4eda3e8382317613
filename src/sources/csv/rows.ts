// Sorts a window's records into rows of data, blank rows, comments and malformed ones.
import { arena } from '../../columnar/allocator.js';
import { CsvRecords } from '../../core/csv-records.js';
import { SqlError } from '../../core/errors.js';
import type { Options } from '../../logical/syntax.js';
import { detects, flagOption, limitOption, textOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { malformedRecord, modeOf } from '../text/malformed.js';
import {
  type ByteRange,
  lineAt,
  MAX_BATCH_VALUES,
  type OnRange,
  scanWindows,
  splitRanges,
  type Window,
} from '../text/source.js';
import { recordMayBeComment } from './cells.js';
import { endOfRecords } from './dialect.js';
import { detectsComments, type Layout } from './layout.js';

/** `rows` are numbers of records. `malformed` are those among them that PERMISSIVE mode lets through. */
export type Rows = Readonly<{ records: CsvRecords; rows: Int32Array; malformed: Set<number> }>;

type Rules = Readonly<{
  width: number;
  minWidth: number;
  skipsEmptyCells: boolean;
  skipsComments: boolean;
  refusesStrayQuotes: boolean;
  mode: ReturnType<typeof modeOf>;
}>;
type Fault = Readonly<{ record: number; position: number; reason: string }>;

/** Hearth writes a row of NULLs as `"",,`, to tell it from the rows that spreadsheets leave blank. */
function isBlank(records: CsvRecords, record: number, width: number, skipsEmptyCells: boolean): boolean {
  const first = records.firstFields[record];
  const recordWidth = records.widthOf(record);
  if (!(skipsEmptyCells || (recordWidth === 1 && width > 1)) || !records.isBlankFrom(record, 0)) return false;
  return !records.isQuoted(first) || (recordWidth > 1 && records.isQuoted(first + recordWidth - 1));
}

function faultOf(records: CsvRecords, record: number, width: number, minWidth: number): Fault | undefined {
  const broken = records.problems.size > 0 ? records.problems.get(record) : undefined;
  if (broken) return { record, position: broken.field - records.firstFields[record], reason: broken.reason };
  const found = records.widthOf(record);
  if (found >= minWidth && (found <= width || records.isBlankFrom(record, width))) return undefined;
  const fields = `${found} ${found === 1 ? 'field' : 'fields'}`;
  const reason = `the row has ${fields}, not ${width} (see the options \`sep\`, \`skipRows\` and \`comment\`)`;
  return { record, position: Math.min(found, width), reason };
}

function firstStrayQuote({ problems, partlyQuoted, firstFields }: CsvRecords): Fault | undefined {
  const record = partlyQuoted.keys().next().value ?? problems.keys().next().value;
  if (record === undefined) return undefined;
  const field = partlyQuoted.get(record) ?? problems.get(record)!.field;
  const reason = 'a quote is out of place, and `unescapedQuoteHandling` is RAISE_ERROR';
  return { record, position: field - firstFields[record], reason };
}

/** The names that a delimiter at the end of the header line has not made up. */
export const namedCount = ({ names, hasHeader }: Layout) =>
  hasHeader ? names.findLastIndex((name, i) => name !== `_c${i}`) + 1 : names.length;

/** Inference and reading share them, since finding them takes a pass over the file. */
export const rangesOf = oncePerVersion((_, { source, start, end, dialect }: Layout, onRange?: OnRange) => {
  const records = new CsvRecords(dialect);
  return splitRanges(source, { start, end }, (bytes) => endOfRecords(bytes, records), onRange);
});

/** Returns the first fault instead if that is to be an error. */
function sortRecords(records: CsvRecords, rules: Rules): Rows | Fault {
  const { width, minWidth, skipsEmptyCells, skipsComments, mode } = rules;
  const strayQuote = rules.refusesStrayQuotes ? firstStrayQuote(records) : undefined;
  if (strayQuote) return strayQuote;
  const rows = arena.allocate(Int32Array, records.count);
  const malformed = new Set<number>();
  let count = 0;
  for (let record = 0; record < records.count; record++) {
    if (isBlank(records, record, width, skipsEmptyCells)) continue;
    const fault = faultOf(records, record, width, minWidth);
    if (fault && skipsComments && recordMayBeComment(records, record)) continue;
    if (fault && mode === 'FAILFAST') return fault;
    if (fault && mode === 'DROPMALFORMED') continue;
    if (fault) malformed.add(record);
    rows[count++] = record;
  }
  return { records, rows: rows.subarray(0, count), malformed };
}

async function assertShortFields(records: CsvRecords, maxLength: number, { source }: Layout): Promise<void> {
  const { starts, ends } = records;
  for (let field = 0; field < records.firstFields[records.count]; field++) {
    if (ends[field] - starts[field] <= maxLength || records.textOf(field).length <= maxLength) continue;
    const line = await lineAt(source, records.offset + starts[field]);
    throw new SqlError(
      'LIMIT_EXCEEDED.RECORD',
      `A field in line ${line} of ${source.file.path} is longer than \`maxCharsPerColumn\`.`,
    );
  }
}

export type RowsRequest = Readonly<{
  layout: Layout;
  range: ByteRange;
  options: Options;
  /** Those of the fields that a row should have. */
  names: readonly string[];
  /** How many columns will be made of each row, however few fields it has. */
  columnCount: number;
  /** May pass over whole records at a window's start, and gives their length. */
  skip?: (bytes: Uint8Array) => number;
}>;

export async function* rowsOf({ layout, range, options, names, columnCount, skip }: RowsRequest): AsyncIterable<Rows> {
  const rules: Rules = {
    width: names.length,
    minWidth: layout.hasHeader ? namedCount(layout) : names.length,
    skipsEmptyCells: flagOption(options, 'skipBlankRows') ?? detects(options),
    skipsComments: detectsComments(options),
    refusesStrayQuotes: textOption(options, 'unescapedQuoteHandling')?.toUpperCase() === 'RAISE_ERROR',
    mode: modeOf(options),
  };
  const maxFieldLength = limitOption(options, 'maxCharsPerColumn');
  const maxRowCount = Math.ceil(MAX_BATCH_VALUES / Math.max(1, columnCount));
  const records = new CsvRecords(layout.dialect);
  const scan = ({ bytes, offset, isLast }: Window) => {
    const skipped = skip?.(bytes) ?? 0;
    records.scan({ bytes: bytes.subarray(skipped), offset: offset + skipped, isLast }, maxRowCount);
    return { byteCount: skipped + records.byteCount };
  };
  for await (const _ of scanWindows(layout.source, range, scan)) {
    if (maxFieldLength !== undefined) await assertShortFields(records, maxFieldLength, layout);
    const sorted = sortRecords(records, rules);
    if ('reason' in sorted)
      throw await malformedRecord(layout.source, {
        offset: records.offset + records.recordStarts[sorted.record],
        column: names[sorted.position] ?? sorted.position + 1,
        reason: sorted.reason,
      });
    if (sorted.rows.length > 0) yield sorted;
  }
}
