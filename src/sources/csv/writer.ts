// Writes CSV as RFC 4180 describes it, with doubled quotes, unless the options say otherwise.

import { readerOf } from '../../columnar/values.js';
import { NONE } from '../../core/csv-records.js';
import { unsupported } from '../../core/errors.js';
import { type DataType, isNested, isNumeric, isText } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { trimEnd, trimStart } from '../../functions/formats/csv-text.js';
import type { Options } from '../../logical/syntax.js';
import type { FormatWriter } from '../format.js';
import { isLikeSpark } from '../like-spark.js';
import { countOption, detects, flagOption, textOption } from '../options.js';
import { lineEndOf } from '../text/source.js';
import { textEncoder, textFormatter } from '../text/value-formatters.js';
import { numberSpellingOf } from '../text/value-parsers.js';
import { characterOption, delimiterOf } from './dialect.js';

/** Spreadsheets run a cell that starts like this, unless an apostrophe comes first. */
const FORMULA = /^(\s*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t\r\n])/;
/** Besides line breaks: what a reader may trim, or take for another delimiter. */
const NEEDS_QUOTES = /[\r\n\t;|]|^[ \ufeff]| $/;

function quotingOf(options: Options, delimiter: string): (text: string) => string {
  const quoteCode = characterOption(options, 'quote', '"'.charCodeAt(0));
  const escapeCode = characterOption(options, 'escape', quoteCode);
  const quotesAll = flagOption(options, 'quoteAll');
  const quote = String.fromCharCode(quoteCode);
  const escaper = escapeCode === NONE ? quote : String.fromCharCode(escapeCode);
  const escapesQuotes = flagOption(options, 'escapeQuotes') ?? true;
  const hasQuote = (text: string) => (escapesQuotes ? text.includes(quote) : text.startsWith(quote));
  // With a delimiter of several characters, the end of a value may begin one.
  const breaksField = (text: string) => (text + delimiter).indexOf(delimiter) < text.length;
  const comment = textOption(options, 'comment') || '#';
  const troubling = isLikeSpark(options) ? /[\r\n]/ : NEEDS_QUOTES;
  const needsQuotes = (text: string) =>
    text === '' || breaksField(text) || hasQuote(text) || text.startsWith(comment) || troubling.test(text);
  return (text) => {
    if (quoteCode === NONE) {
      if (breaksField(text) || /[\r\n]/.test(text))
        throw new Error('a value holds the delimiter or a line break, and `quote` is empty');
      return text;
    }
    if (!quotesAll && !needsQuotes(text)) return text;
    const escaped = escaper === quote ? text : text.split(escaper).join(escaper + escaper);
    return quote + escaped.split(quote).join(escaper + quote) + quote;
  };
}

/** Unlike Spark, it trims only when asked. */
function trimmingOf(options: Options): (text: string) => string {
  const trimsStart = flagOption(options, 'ignoreLeadingWhiteSpace');
  const trimsEnd = flagOption(options, 'ignoreTrailingWhiteSpace');
  return (text) => {
    const started = trimsStart ? trimStart(text) : text;
    return trimsEnd ? trimEnd(started) : started;
  };
}

export const writer: FormatWriter = {
  canHold: (type) => !isNested(type) && type.kind !== 'calendarInterval' && type.kind !== 'binary',

  createEncoder(schema, options) {
    if (countOption(options, 'skipRows')) throw unsupported('Writing with the option `skipRows`');
    const delimiter = delimiterOf(options) ?? ',';
    const quoted = quotingOf(options, delimiter);
    const lineEnd = lineEndOf(options);
    const nullValue = textOption(options, 'nullValue');
    const nullText = nullValue ? quoted(nullValue) : '';
    // Spark's default is two quotes, which stand for themselves.
    const emptyValue = textOption(options, 'emptyValue');
    const trimmed = trimmingOf(options);
    const escapesFormulas = flagOption(options, 'escapeFormulas');
    const textCell = (text: string) => quoted(escapesFormulas && FORMULA.test(text) ? `'${text}` : text);
    const stringCell = (untrimmed: string) => {
      const text = trimmed(untrimmed);
      if (text !== '' || emptyValue === undefined || emptyValue === '""') return textCell(text);
      return emptyValue && quoted(emptyValue);
    };
    const cellOf = (type: DataType) => {
      const hasComma = isNumeric(type) && numberSpellingOf(options) === 'comma';
      const format = textFormatter(type, options);
      const finish = isText(type) ? stringCell : hasComma ? (text: string) => quoted(text.replace('.', ',')) : quoted;
      return (value: Value) => (value === null ? nullText : finish(format(value)));
    };
    const cells = schema.map(({ type }) => cellOf(type));
    const blankLine = delimiter.repeat(schema.length - 1);
    const marksBlankRows = schema.length === 1 || !isLikeSpark(options);
    const header =
      (flagOption(options, 'header') ?? detects(options))
        ? schema.map(({ name }) => textCell(name)).join(delimiter) + lineEnd
        : '';
    // Without the mark, Excel reads UTF-8 as the system's old code page.
    const byteOrderMark = flagOption(options, 'bom') ? '\ufeff' : '';
    return textEncoder(options, byteOrderMark + header, ({ rowCount, columns }) => {
      const readers = columns.map((column, i) => readerOf(column, schema[i].type));
      return Array.from({ length: rowCount }, (_, row) => {
        const line = readers.map((read, i) => cells[i](read(row))).join(delimiter);
        // Readers skip a blank row.
        return (line === blankLine && marksBlankRows ? quoted('') + line : line) + lineEnd;
      }).join('');
    });
  },
};
