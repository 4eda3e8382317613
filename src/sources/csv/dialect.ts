// The characters that structure a CSV file: those that the options give, and for the rest those that suit its start.
import { BACKSLASH, type CsvDialect, CsvRecords, closingQuote, MAX_SCAN_BYTES, NONE } from '../../core/csv-records.js';
import { bufferOf } from '../../core/value-text.js';
import type { Options } from '../../logical/syntax.js';
import { isLikeSpark } from '../like-spark.js';
import { detects, flagOption, invalidOption, textOption } from '../options.js';
import { nameOf } from '../paths.js';
import { CR, LF, type Window } from '../text/source.js';
import { sampleRows, usualWidth } from './sample.js';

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

export function givenDialect(delimiter: string, options: Options): CsvDialect {
  return {
    delimiter: new Uint8Array(Buffer.from(delimiter)),
    quote: characterOption(options, 'quote', '"'.charCodeAt(0)),
    escape: characterOption(options, 'escape'),
    doublesQuotes: !isLikeSpark(options),
    comment: characterOption(options, 'comment'),
    trimsStart: flagOption(options, 'ignoreLeadingWhiteSpace') ?? false,
    trimsEnd: flagOption(options, 'ignoreTrailingWhiteSpace') ?? false,
    keepsLineBreaks: flagOption(options, 'multiLine') === false ? 'nowhere' : 'withinQuotes',
    normalizesLineEnds: false,
    emptyValue: textOption(options, 'emptyValue'),
  };
}

/** Whether the table's first row is written like `a, b, c`. */
function hasSpacesAfterDelimiters(sample: Window, dialect: CsvDialect): boolean {
  const { rows } = sampleRows(sample, dialect);
  const width = usualWidth(rows);
  const first = rows.find(({ cells, mayBeComment }) => cells.length === width && !mayBeComment);
  return width > 1 && first!.cells.slice(1).every((cell) => cell.startsWith(' '));
}

/** Spark writes \" where others double the quote, and \\ for a backslash within quotes. */
function escapesWithBackslash(sample: Window, dialect: CsvDialect, path: string): boolean {
  const faultsWith = (escaper: number) => {
    const { problems, partlyQuoted } = new CsvRecords({ ...dialect, escape: escaper }).scan(sample);
    // A partly quoted field can be read, so it is the lesser fault.
    return 2 * problems.size + partlyQuoted.size;
  };
  const advantage = bufferOf(sample.bytes).includes('\\"') ? faultsWith(NONE) - faultsWith(BACKSLASH) : 0;
  return advantage > 0 || (advantage === 0 && SPARK_FILE_NAME.test(nameOf(path)));
}

/** Fills in what the options leave open. */
export function suitedDialect(given: CsvDialect, sample: Window, path: string, options: Options): CsvDialect {
  const normalizesLineEnds = sample.bytes[sample.bytes.indexOf(LF) - 1] === CR;
  const trimsStart =
    flagOption(options, 'ignoreLeadingWhiteSpace') ?? (detects(options) && hasSpacesAfterDelimiters(sample, given));
  const dialect = { ...given, normalizesLineEnds, trimsStart };
  const usesBackslash = textOption(options, 'escape') === undefined && escapesWithBackslash(sample, dialect, path);
  return usesBackslash ? { ...dialect, escape: BACKSLASH } : dialect;
}

/** Where the last whole record ends. Jumping from quote to quote is many times faster than finding every field. */
export function endOfRecords(bytes: Uint8Array, records: CsvRecords): number {
  const { dialect } = records;
  const buffer = bufferOf(bytes);
  const isUsual =
    dialect.comment === NONE &&
    !dialect.trimsStart &&
    dialect.delimiter.length === 1 &&
    dialect.keepsLineBreaks === 'withinQuotes';
  if (!isUsual || bytes.length > MAX_SCAN_BYTES || !buffer.includes(LF))
    return records.measure({ bytes, offset: 0, isLast: false });
  // The start and the end of each quoted field, in turn.
  const quoted: number[] = [];
  for (
    let at = dialect.quote === NONE ? NONE : buffer.indexOf(dialect.quote);
    at !== NONE;
    at = buffer.indexOf(dialect.quote, at + 1)
  ) {
    const before = at === 0 ? LF : bytes[at - 1];
    if (before !== dialect.delimiter[0] && before !== LF && before !== CR) continue;
    const close = closingQuote(bytes, at + 1, bytes.length, dialect);
    quoted.push(at, close === NONE ? bytes.length : close);
    at = quoted[quoted.length - 1];
  }
  let end = buffer.lastIndexOf(LF);
  for (let i = quoted.length - 2; i >= 0 && end < quoted[i + 1]; i -= 2)
    if (end > quoted[i]) end = buffer.lastIndexOf(LF, quoted[i]);
  return end + 1;
}
