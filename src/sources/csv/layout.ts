// How a CSV file is laid out: what the options say, and for the rest what its first records show. docs/files.md states
// the rules. Where they leave a doubt, the error names the option that settles it.
import { type CsvDialect, CsvRecords } from '../../core/csv-records.js';
import { SqlError } from '../../core/errors.js';
import { bufferOf } from '../../core/value-text.js';
import type { Options } from '../../logical/syntax.js';
import { isLikeSpark } from '../like-spark.js';
import { countOption, detects, flagOption, textOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { modeOf } from '../text/malformed.js';
import {
  lineAt,
  maxColumnsOf,
  maxStringBytes,
  openText,
  sampleOf,
  type TextSource,
  type Window,
} from '../text/source.js';
import { assertOneHeaderRow, endBeforeTotals, skipsUnits } from './annotations.js';
import { isFilled } from './cells.js';
import { delimiterOf, givenDialect, suitedDialect } from './dialect.js';
import { firstRowRole } from './header.js';
import { leadingComments, leadingTitles } from './preamble.js';
import { type SampleRow, sampleRows, usualWidth, windowFrom } from './sample.js';

export type Layout = Readonly<{
  source: TextSource;
  dialect: CsvDialect;
  /** `_c0` and so on where the file gives none. */
  names: readonly string[];
  hasHeader: boolean;
  /** The offset of the first row of data. */
  start: number;
  /** The offset after the last row of data, if the file goes on. */
  end?: number;
  bytesPerRow: number;
}>;

/** The table that a file holds if one delimiter is the right one. */
type Candidate = Readonly<{
  dialect: CsvDialect;
  start: number;
  rows: readonly SampleRow[];
  bytesPerRow: number;
  /** The share of rows that have as many fields as the first. It is 0 for a single column. */
  score: number;
  /** The option that must say whether the lines above `start` are rows. */
  openQuestion?: 'comment' | 'skipRows';
}>;

/** A tie goes to the earlier one, since commas are also found in numbers and sentences. */
const DELIMITERS = ['\t', ';', ',', '|'];
const MAX_SHOWN_CHARACTERS = 80;

export const detectsComments = (options: Options) => detects(options) && textOption(options, 'comment') === undefined;

function withoutComments(rows: readonly SampleRow[], options: Options): readonly SampleRow[] {
  const width = usualWidth(rows);
  return detectsComments(options) ? rows.filter((row) => !row.mayBeComment || row.cells.length === width) : rows;
}

function scoreOf(table: readonly SampleRow[], sampledCount: number): number {
  const width = table[0]?.cells.length ?? 0;
  const fitting = table.filter(({ cells }) => cells.length >= width && !cells.slice(width).some(isFilled));
  // A wrong delimiter cuts quoted fields apart, but a right one may meet a stray quote too.
  const weight = fitting.reduce((sum, { hasStrayQuote }) => sum + (hasStrayQuote ? 0.5 : 1), 0);
  return width > 1 ? weight / sampledCount : 0;
}

function candidateFor(
  delimiter: string,
  sample: Window,
  path: string,
  options: Options,
  mayHaveTitles: boolean,
): Candidate {
  const given = givenDialect(delimiter, options);
  const comments = detectsComments(options) ? leadingComments(sample, given) : undefined;
  const window = windowFrom(sample, comments?.start ?? sample.offset);
  const dialect = suitedDialect(given, window, path, options);
  const sampled = sampleRows(window, dialect);
  const rows = withoutComments(sampled.rows, options);
  // Titles are told by their own spaces, which `trimsStart` would hide.
  const untrimmed = dialect.trimsStart ? sampleRows(window, { ...dialect, trimsStart: false }).rows : sampled.rows;
  const found = mayHaveTitles ? leadingTitles(withoutComments(untrimmed, options)) : undefined;
  const titles = found?.isDoubtful && !detects(options) ? undefined : found;
  const start = titles?.start ?? window.offset;
  const table = rows.filter((row) => row.start >= start);
  return {
    dialect,
    start,
    rows: table,
    bytesPerRow: Math.max(1, sampled.byteCount / Math.max(1, rows.length)),
    score: scoreOf(table, rows.length),
    openQuestion: comments?.isDoubtful ? 'comment' : titles?.isDoubtful ? 'skipRows' : undefined,
  };
}

/** As in Spark, a name that occurs twice gets its position. */
export function namesFrom(cells: readonly string[]): string[] {
  const names = cells.map((cell) => cell.trim());
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name.toLowerCase(), (counts.get(name.toLowerCase()) ?? 0) + 1);
  return names.map((name, i) => (name === '' ? `_c${i}` : counts.get(name.toLowerCase())! > 1 ? `${name}${i}` : name));
}

function skipLines(sample: Window, count: number): Window {
  const lineEnds = /\r\n?|\n/g;
  const text = count > 0 ? bufferOf(sample.bytes).toString('latin1') : '';
  let start = 0;
  for (let i = 0; i < count && start < text.length; i++) start = lineEnds.test(text) ? lineEnds.lastIndex : text.length;
  return windowFrom(sample, sample.offset + start);
}

const ambiguous = ({ file }: TextSource, doubt: string) =>
  new SqlError('UNABLE_TO_INFER_SCHEMA', `In ${file.path}, ${doubt}`);

async function assertSettled({ openQuestion, start }: Candidate, source: TextSource): Promise<void> {
  if (openQuestion === 'comment')
    throw ambiguous(
      source,
      "the lines that start with # may be comments or rows. Set the option `comment` to '#' or ''.",
    );
  if (!openQuestion) return;
  const line = await lineAt(source, start);
  throw ambiguous(
    source,
    `what is above line ${line} has fewer fields, and may be a title or part of the table. Set the option \`skipRows\` to ${line - 1} or to 0.`,
  );
}

function detectHeader(rows: readonly SampleRow[], source: TextSource): boolean {
  const role = firstRowRole(rows);
  if (role !== 'doubtful') return role === 'header';
  const shown = rows[0].cells.join(', ').slice(0, MAX_SHOWN_CHARACTERS);
  throw ambiguous(source, `the row '${shown}' may be names or data. Set the option \`header\` to true or false.`);
}

/** `header` is undefined if it is to be detected. */
function bestCandidate(whole: Window, path: string, options: Options, header: boolean | undefined): Candidate {
  // Excel takes the delimiter from a first line such as `sep=;`.
  const announced = /^sep=(\W)\r?\n/.exec(bufferOf(whole.bytes).toString('latin1', 0, 8))?.[1];
  const skipRows = countOption(options, 'skipRows');
  const sample = skipLines(whole, skipRows ?? (announced ? 1 : 0));
  const known =
    delimiterOf(options) ??
    announced ??
    ((header === false || isLikeSpark(options)) && !detects(options) ? ',' : undefined);
  const delimiters = known
    ? [known]
    : DELIMITERS.filter((each) => each === ',' || bufferOf(sample.bytes).includes(each));
  const mayHaveTitles = header !== false && skipRows === undefined;
  const candidates = delimiters.map((delimiter) => candidateFor(delimiter, sample, path, options, mayHaveTitles));
  const best = candidates.reduce((a, b) => (b.score > a.score ? b : a));
  const table = best.score > 0 ? best : candidates[Math.max(0, delimiters.indexOf(','))];
  if (table.rows.length === 0 && !sample.isLast)
    throw new SqlError('LIMIT_EXCEEDED.RECORD', `The first megabyte of ${path} holds no whole row.`);
  return table;
}

export const layoutOf = oncePerVersion(async (file, options: Options): Promise<Layout> => {
  // A wrong mode is reported even if no row turns out to be malformed.
  modeOf(options);
  const source = await openText(file, options, maxStringBytes());
  const sample = await sampleOf(source);
  const header = flagOption(options, 'header') ?? (detects(options) ? undefined : false);
  const table = bestCandidate(sample, file.path, options, header);
  const { dialect, rows, bytesPerRow } = table;
  await assertSettled(table, source);
  const cells = rows[0]?.cells ?? [];
  if (cells.length > maxColumnsOf(options))
    throw new SqlError('LIMIT_EXCEEDED.RECORD', `${file.path} has ${cells.length} columns, more than \`maxColumns\`.`);
  const hasHeader = rows.length > 0 && (header ?? detectHeader(rows, source));
  const dataStart = () => {
    if (!hasHeader) return table.start;
    const cellsBelow = rows.slice(1).map((row) => row.cells);
    if (skipsUnits(cellsBelow, source, options)) return rows[2].start;
    assertOneHeaderRow(cells, cellsBelow, source, options);
    return rows[0].start + new CsvRecords(dialect).scan(windowFrom(sample, rows[0].start), 1).byteCount;
  };
  return {
    source,
    dialect,
    names: namesFrom(hasHeader ? cells : cells.map(() => '')),
    hasHeader,
    start: dataStart(),
    end: await endBeforeTotals(source, dialect, options),
    bytesPerRow,
  };
});
