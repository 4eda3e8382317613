// One line of CSV, to and from its fields.
import { CsvRecords, NONE } from '../../core/csv-records.js';
import { SqlError } from '../../core/errors.js';
import { bufferOf } from '../../core/value-text.js';
import { plainBytes } from '../../core/zstd.js';
import type { RecordOptions } from './record-options.js';

function marksOf(options: RecordOptions) {
  const separator = (options.text('sep') ?? options.text('delimiter') ?? ',').replace(/\\[t\\]/g, (found) =>
    found === '\\t' ? '\t' : '\\',
  );
  // As in Spark, an empty one turns into a character that text does not have.
  const quote = (options.text('quote') ?? '"') || '\0';
  const escaper = (options.text('escape') ?? '\\') || '\0';
  if (separator !== '' && quote.length === 1 && escaper.length === 1) return { separator, quote, escaper };
  throw new SqlError(
    'INVALID_ARGUMENT',
    'The separator cannot be empty, and the quote and the escape are one character each.',
  );
}

export const trimStart = (text: string) => text.replace(/^[\0- ]+/, '');
export const trimEnd = (text: string) =>
  text.slice(0, text.split('').findLastIndex((character) => character > ' ') + 1);

/** The scanner's quote and escape are single bytes. Others stand in for wider ones, since UTF-8 never has these two. */
const STAND_INS = ['\xfe', '\xff'];

const asLatin1 = (text: string) => Buffer.from(text).toString('latin1');

function byteCoding(marks: readonly string[]) {
  const wide = [...new Set(marks)].map(asLatin1).filter((mark) => mark.length > 1);
  const encode = (text: string) =>
    Buffer.from(
      wide.reduce((rest, mark, i) => rest.replaceAll(mark, STAND_INS[i]), asLatin1(text)),
      'latin1',
    );
  const decode = (bytes: Uint8Array) => {
    const latin1 = wide.reduce(
      (rest, mark, i) => rest.replaceAll(STAND_INS[i], mark),
      bufferOf(bytes).toString('latin1'),
    );
    return Buffer.from(latin1, 'latin1').toString();
  };
  return wide.length > 0 ? { encode, decode } : undefined;
}

/** An empty field without quotes is null. A quote that neither ends a field nor is escaped stays in it. */
export function lineSplitter(options: RecordOptions): (line: string) => (string | null)[] {
  const { separator, quote, escaper } = marksOf(options);
  const coding = byteCoding([quote, escaper]);
  const bytesOf = (text: string) => plainBytes(coding ? coding.encode(text) : Buffer.from(text));
  const records = new CsvRecords({
    delimiter: bytesOf(separator),
    quote: bytesOf(quote)[0],
    escape: bytesOf(escaper)[0],
    doublesQuotes: false,
    comment: NONE,
    trimsStart: options.flag('ignoreLeadingWhiteSpace'),
    trimsEnd: options.flag('ignoreTrailingWhiteSpace'),
    keepsLineBreaks: 'anywhere',
    normalizesLineEnds: false,
    emptyValue: options.text('emptyValue'),
  });
  return (line) => {
    if (line === '') return [null];
    const { bytes, starts, ends } = records.scan({ bytes: bytesOf(line), offset: 0, isLast: true });
    const fields: (string | null)[] = [];
    for (let field = 0; field < records.widthOf(0); field++) {
      const text = coding ? coding.decode(bytes.subarray(starts[field], ends[field])) : records.textOf(field);
      fields.push(text === '' && !records.isQuoted(field) ? null : text);
    }
    return fields;
  };
}

export function lineJoiner(options: RecordOptions): (fields: readonly (string | null)[]) => string {
  const { separator, quote, escaper } = marksOf(options);
  const trimsStart = options.flag('ignoreLeadingWhiteSpace', true);
  const trimsEnd = options.flag('ignoreTrailingWhiteSpace', true);
  const quotesAll = options.flag('quoteAll');
  const escapesQuotes = options.flag('escapeQuotes', true);
  const nullValue = options.text('nullValue') ?? '';
  const emptyValue = options.text('emptyValue') ?? '""';

  function written(field: string | null, index: number): string {
    if (field === null) return quotesAll ? quote + nullValue + quote : nullValue;
    const started = trimsStart ? trimStart(field) : field;
    const text = trimsEnd ? trimEnd(started) : started;
    if (text === '') return emptyValue;
    const needsQuotes =
      quotesAll ||
      (index === 0 && text.startsWith('#')) ||
      text.includes(separator) ||
      /[\r\n]/.test(text) ||
      (escapesQuotes ? text.includes(quote) : text.startsWith(quote));
    if (!needsQuotes) return text;
    return (
      quote +
      Array.from(text, (character) =>
        character === quote || character === escaper ? escaper + character : character,
      ).join('') +
      quote
    );
  }

  return (fields) => fields.map(written).join(separator);
}
