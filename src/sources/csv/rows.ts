// Sorts a window's records into rows of data, blank rows and malformed ones.
import { heap } from '../../columnar/allocator.js';
import type { Options } from '../../logical/syntax.js';
import { detects, flagOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { malformedRecord, modeOf } from '../text/malformed.js';
import { type ByteRange, type OnRange, scanWindows, splitRanges, type Window } from '../text/source.js';
import type { Layout } from './layout.js';
import { endOfRecords, Records } from './scanner.js';

/** `rows` are numbers of records. `malformed` are those among them that PERMISSIVE mode lets through. */
export type Rows = Readonly<{ records: Records; rows: Int32Array; malformed: Set<number> }>;

type Rules = Readonly<{ width: number; minWidth: number; skipsEmptyCells: boolean; mode: ReturnType<typeof modeOf> }>;
type Fault = Readonly<{ record: number; position: number; reason: string }>;

/** Hearth writes a row of NULLs as `"",,`, to tell it from the rows that spreadsheets leave blank. */
function isBlank(records: Records, record: number, width: number, skipsEmptyCells: boolean): boolean {
  const first = records.firstFields[record];
  const recordWidth = records.widthOf(record);
  if (!(skipsEmptyCells || (recordWidth === 1 && width > 1)) || !records.isBlankFrom(record, 0)) return false;
  return !records.isQuoted(first) || (recordWidth > 1 && records.isQuoted(first + recordWidth - 1));
}

function faultOf(records: Records, record: number, width: number, minWidth: number): Fault | undefined {
  const broken = records.problems.size > 0 ? records.problems.get(record) : undefined;
  if (broken) return { record, position: broken.field - records.firstFields[record], reason: broken.reason };
  const found = records.widthOf(record);
  if (found >= minWidth && (found <= width || records.isBlankFrom(record, width))) return undefined;
  const reason = `the row has ${found} ${found === 1 ? 'field' : 'fields'}, not ${width} (see the options \`sep\` and \`skipRows\`)`;
  return { record, position: Math.min(found, width), reason };
}

/** The names that a delimiter at the end of the header line has not made up. */
export const namedCount = ({ names, hasHeader }: Layout) =>
  hasHeader ? names.findLastIndex((name, i) => name !== `_c${i}`) + 1 : names.length;

/** Inference and reading share them, since finding them takes a pass over the file. */
export const rangesOf = oncePerVersion((_, { source, start, end, dialect }: Layout, onRange?: OnRange) => {
  const records = new Records(dialect);
  return splitRanges(source, { start, end }, (bytes) => endOfRecords(bytes, records), onRange);
});

/** Returns the first fault instead if the mode is FAILFAST. */
function sortRecords(records: Records, { width, minWidth, skipsEmptyCells, mode }: Rules): Rows | Fault {
  const [rows, malformed] = [heap.allocate(Int32Array, records.count), new Set<number>()];
  let count = 0;
  for (let record = 0; record < records.count; record++) {
    if (isBlank(records, record, width, skipsEmptyCells)) continue;
    const fault = faultOf(records, record, width, minWidth);
    if (fault && mode === 'FAILFAST') return fault;
    if (fault && mode === 'DROPMALFORMED') continue;
    if (fault) malformed.add(record);
    rows[count++] = record;
  }
  return { records, rows: rows.subarray(0, count), malformed };
}

/** `names` are those of the fields that a row should have. `skip` may pass over whole records at a window's start. */
export async function* rowsOf(
  layout: Layout,
  range: ByteRange,
  names: readonly string[],
  options: Options,
  skip?: (bytes: Uint8Array) => number,
): AsyncIterable<Rows> {
  const rules = {
    width: names.length,
    minWidth: layout.hasHeader ? namedCount(layout) : names.length,
    skipsEmptyCells: flagOption(options, 'skipBlankRows') ?? detects(options),
    mode: modeOf(options),
  };
  const records = new Records(layout.dialect);
  const scan = ({ bytes, offset, isLast }: Window) => {
    const skipped = skip?.(bytes) ?? 0;
    records.scan({ bytes: bytes.subarray(skipped), offset: offset + skipped, isLast });
    return { byteCount: skipped + records.byteCount };
  };
  for await (const _ of scanWindows(layout.source, range, scan)) {
    const sorted = sortRecords(records, rules);
    if ('reason' in sorted)
      throw await malformedRecord(layout.source, {
        offset: records.offset + records.recordStarts[sorted.record],
        column: names[sorted.position] ?? sorted.position + 1,
        reason: sorted.reason,
      });
    yield sorted;
  }
}
