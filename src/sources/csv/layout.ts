// How a CSV file is laid out: what the options say, and for the rest what its first records show.

import { bufferOf } from '../../core/value-text.js';
import type { Options } from '../../logical/syntax.js';
import { countOption, detects, flagOption, invalidOption, textOption } from '../options.js';
import { nameOf } from '../paths.js';
import { oncePerVersion } from '../per-file.js';
import { modeOf } from '../text/malformed.js';
import { CR, LF, openText, sampleOf, type TextSource, type Window } from '../text/source.js';
import { endBeforeTotals, skipsUnits } from './annotations.js';
import { isFilled, shareType } from './cells.js';
import { type Dialect, NONE, Records } from './scanner.js';

export type Layout = Readonly<{
  source: TextSource;
  dialect: Dialect;
  /** `_c0` and so on where the file gives none. */
  names: readonly string[];
  hasHeader: boolean;
  /** Of the first row of data. */
  start: number;
  /** Of the last row of data, if the file goes on. */
  end?: number;
  bytesPerRow: number;
}>;

type Row = Readonly<{ cells: readonly string[]; start: number; isBroken: boolean; followsGap: boolean }>;
type Reading = Readonly<{ dialect: Dialect; rows: readonly Row[]; end: number; score: number }>;

const SAMPLE_RECORDS = 200;
const SHORT_SAMPLE_BYTES = 64 << 10;
const MAX_TITLE_ROWS = 20;
/** A tie goes to the earlier one, since commas are also found in numbers and sentences. */
const DELIMITERS = ['\t', ';', ',', '|'];
const YEAR = /^(19|20)\d\d$/;
const BACKSLASH = 92;
const SPARK_FILE_NAME = /^part-\d{5}-[\da-f-]{36}[.-]c\d{3}\.csv(\.gz)?$/;

export function delimiterOf(options: Options): string | undefined {
  const text = textOption(options, 'sep');
  if (text !== undefined && !/^[^\r\n]+$/.test(text))
    throw invalidOption('sep', text, 'one or more characters, without a line break');
  return text?.replaceAll('\\t', '\t');
}

export function characterOption(options: Options, name: string, usual = NONE): number {
  const text = textOption(options, name);
  if (text === undefined) return usual;
  if (Buffer.byteLength(text) > 1) throw invalidOption(name, text, 'one ASCII character');
  return text.charCodeAt(0) || NONE;
}

const filledCount = ({ cells }: Row) => cells.filter(isFilled).length;

/** Whether more cells of the first row lack the type of those below them than have it. */
function headsTypedColumns([first, ...rest]: readonly Row[]): boolean {
  const votes = first.cells.map((cell, i): number => {
    const below = rest.slice(0, MAX_TITLE_ROWS).map(({ cells }) => cells[i]);
    if (!isFilled(cell) || !shareType(below)) return 0;
    return shareType([cell, ...below]) ? -1 : 1;
  });
  return votes.reduce((sum, vote) => sum + vote, 0) > 0;
}

function looksLikeHeader(rows: readonly Row[]): boolean {
  const typed = rows[0].cells.filter((cell) => shareType([cell]));
  const areYears =
    typed.length > 1 &&
    typed.length < rows[0].cells.length &&
    typed.every((cell, i) => YEAR.test(cell) && (i === 0 || Number(cell) > Number(typed[i - 1])));
  const hasYearsBelow = rows.length > 1 && rows[1].cells.filter((cell) => YEAR.test(cell)).length >= typed.length;
  return typed.length === 0 || (areYears && !hasYearsBelow) || headsTypedColumns(rows);
}

function usualWidth(rows: readonly Row[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) if (cells.length > 1) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 1;
}

/** Rows are dropped as titles only if they are narrower than the table, and something marks the next as its header. */
function withoutTitles(rows: readonly Row[]): readonly Row[] {
  const width = usualWidth(rows);
  const isNarrow = (row: Row) =>
    row.cells.length < width ||
    (isFilled(row.cells[0]) && !isFilled(row.cells.at(-1)) && filledCount(row) * 2 <= width);
  const count = rows.findIndex((row) => !isNarrow(row));
  if (count <= 0 || count > MAX_TITLE_ROWS) return rows;
  const [titles, table] = [rows.slice(0, count), rows.slice(count)];
  if (!looksLikeHeader(table) || titles.some((title) => filledCount(title) >= filledCount(table[0]))) return rows;
  const isSentence = filledCount(titles[0]) === 1 && titles[0].cells[0].trim().includes(' ') && width > 2;
  return table[0].followsGap || isSentence || headsTypedColumns(table) ? table : rows;
}

function readingOf(sample: Window, dialect: Dialect, mayHaveTitles: boolean): Reading {
  const records = new Records(dialect);
  if (sample.bytes.length > SHORT_SAMPLE_BYTES)
    records.scan({ ...sample, bytes: sample.bytes.subarray(0, SHORT_SAMPLE_BYTES), isLast: false }, SAMPLE_RECORDS);
  if (records.count < SAMPLE_RECORDS) records.scan(sample, SAMPLE_RECORDS);
  const all = Array.from({ length: records.count }, (_, record): Row => {
    const start = records.recordStarts[record];
    const before = bufferOf(sample.bytes).toString('latin1', Math.max(0, start - 3), start);
    const followsGap = /\n\r?\n$/.test(before) || (record > 0 && records.isBlankFrom(record - 1, 0));
    return { cells: records.cellsOf(record), start, isBroken: records.problems.has(record), followsGap };
  });
  const filled = all.filter((row) => filledCount(row) > 0);
  const rows = mayHaveTitles ? withoutTitles(filled) : filled.length > 0 ? filled : all;
  const width = rows[0]?.cells.length ?? 0;
  const fitting = rows.filter(
    ({ cells, isBroken }) => !isBroken && cells.length >= width && !cells.slice(width).some(isFilled),
  );
  return { dialect, rows, end: records.byteCount, score: width > 1 ? fitting.length / filled.length : 0 };
}

function bestReading(
  path: string,
  sample: Window,
  options: Options,
  delimiters: readonly string[],
  mayHaveTitles: boolean,
): Reading {
  const text = bufferOf(sample.bytes);
  const quote = characterOption(options, 'quote', '"'.charCodeAt(0));
  const readings = delimiters.map((delimiter) => {
    const read = (changes: Partial<Dialect>) => readingOf(sample, { ...dialect, ...changes }, mayHaveTitles);
    const dialect: Dialect = {
      delimiter: new Uint8Array(Buffer.from(delimiter)),
      quote,
      escape: characterOption(options, 'escape'),
      comment: characterOption(options, 'comment'),
      trimsStart: flagOption(options, 'ignoreLeadingWhiteSpace') ?? false,
      trimsEnd: flagOption(options, 'ignoreTrailingWhiteSpace') ?? false,
      normalizesLineEnds: text[text.indexOf(LF) - 1] === CR,
    };
    const padded = read({})
      .rows[0]?.cells.slice(1)
      .map((cell) => cell.startsWith(' '));
    const trimsStart =
      flagOption(options, 'ignoreLeadingWhiteSpace') ??
      (detects(options) && padded?.length > 0 && !padded.includes(false));
    // Spark writes \" where others double the quote, and \\ for a backslash within quotes.
    const strayQuotes = (escaper: number) =>
      new Records({ ...dialect, trimsStart, escape: escaper }).scan(sample).problems.size;
    const advantage = () => (text.includes('\\"') ? strayQuotes(NONE) - strayQuotes(BACKSLASH) : 0);
    const usesBackslash =
      textOption(options, 'escape') === undefined && advantage() >= (SPARK_FILE_NAME.test(nameOf(path)) ? 0 : 1);
    return read(usesBackslash ? { trimsStart, escape: BACKSLASH } : { trimsStart });
  });
  const best = readings.reduce((a, b) => (b.score > a.score ? b : a));
  return best.score > 0 ? best : readings[Math.max(0, delimiters.indexOf(','))];
}

/** As in Spark, a name that occurs twice gets its position. */
function namesFrom(cells: readonly string[]): string[] {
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
  return { ...sample, bytes: sample.bytes.subarray(start), offset: sample.offset + start };
}

export const layoutOf = oncePerVersion(async (file, options: Options): Promise<Layout> => {
  modeOf(options);
  const source = await openText(file, options);
  const whole = await sampleOf(source);
  // Excel takes the delimiter from a first line such as `sep=;`.
  const announced = /^sep=(\W)\r?\n/.exec(bufferOf(whole.bytes).toString('latin1', 0, 8))?.[1];
  const skipRows = countOption(options, 'skipRows');
  const sample = skipLines(whole, skipRows ?? (announced ? 1 : 0));
  const header = flagOption(options, 'header') ?? (detects(options) ? undefined : false);
  const delimiter = delimiterOf(options) ?? announced ?? (header === false && !detects(options) ? ',' : undefined);
  const present = DELIMITERS.filter((candidate) => candidate === ',' || bufferOf(sample.bytes).includes(candidate));
  const { dialect, rows, end } = bestReading(
    file.path,
    sample,
    options,
    delimiter ? [delimiter] : present,
    header !== false && skipRows === undefined,
  );
  if (rows.length === 0 && !sample.isLast) throw new Error('its first megabyte holds no whole row');
  const hasHeader = rows.length > 0 && (header ?? looksLikeHeader(rows));
  const cells = rows[0]?.cells ?? [];
  const headerEnd = () =>
    rows[0].start + new Records(dialect).scan({ ...sample, bytes: sample.bytes.subarray(rows[0].start) }, 1).byteCount;
  const hasUnits =
    hasHeader &&
    skipsUnits(
      rows.slice(1).map((row) => row.cells),
      source,
      options,
    );
  return {
    source,
    dialect,
    names: namesFrom(hasHeader ? cells : cells.map(() => '')),
    hasHeader,
    start: sample.offset + (hasUnits ? rows[2].start : hasHeader ? headerEnd() : 0),
    end: await endBeforeTotals(source, dialect, options),
    bytesPerRow: Math.max(1, end / Math.max(1, rows.length)),
  };
});
