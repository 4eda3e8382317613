// One line of CSV, to and from its fields.
import { SqlError } from '../../core/errors.js';
import type { RecordOptions } from './record-options.js';

function marksOf(options: RecordOptions) {
  const separator = (options.text('sep') ?? options.text('delimiter') ?? ',').replace(/\\[t\\]/g, (found) =>
    found === '\\t' ? '\t' : '\\',
  );
  const [quote, escaper] = [options.text('quote') ?? '"', options.text('escape') ?? '\\'].map((mark) => mark || '\0');
  if (separator !== '' && quote.length === 1 && escaper.length === 1) return { separator, quote, escaper };
  throw new SqlError(
    'INVALID_ARGUMENT',
    'The separator cannot be empty, and the quote and the escape are one character each.',
  );
}

const trimStart = (text: string) => text.replace(/^[\0- ]+/, '');
const trimEnd = (text: string) => text.slice(0, text.split('').findLastIndex((character) => character > ' ') + 1);

/** An empty field without quotes is null. A quote that neither ends a field nor is escaped stays in it. */
export function lineSplitter(options: RecordOptions): (line: string) => (string | null)[] {
  const { separator, quote, escaper } = marksOf(options);
  const [trimsStart, trimsEnd] = [options.flag('ignoreLeadingWhiteSpace'), options.flag('ignoreTrailingWhiteSpace')];
  const emptyValue = options.text('emptyValue') ?? '';
  const endOfField = (line: string, from: number) => {
    const end = line.indexOf(separator, from);
    return end < 0 ? line.length : end;
  };

  function quotedField(line: string, start: number): [value: string, end: number] {
    let value = '';
    for (let at = start + 1; at < line.length; at++) {
      if (line[at] === escaper && (line[at + 1] === quote || line[at + 1] === escaper)) at++;
      else if (line[at] === quote) {
        const end = endOfField(line, at + 1);
        return [
          trimStart(line.slice(at + 1, end)) === '' ? value || emptyValue : quote + value + line.slice(at, end),
          end,
        ];
      }
      value += line[at];
    }
    return [value, line.length];
  }

  return (line) => {
    const fields: (string | null)[] = [];
    for (let at = 0; at <= line.length; at += separator.length) {
      while (trimsStart && line[at] <= ' ' && !line.startsWith(separator, at)) at++;
      const [isQuoted, start] = [line[at] === quote, at];
      const [value, end] = isQuoted ? quotedField(line, start) : ['', endOfField(line, start)];
      const plain = line.slice(start, end);
      fields.push(isQuoted ? value : (trimsEnd ? trimEnd(plain) : plain) || null);
      at = end;
    }
    return fields;
  };
}

export function lineJoiner(options: RecordOptions): (fields: readonly (string | null)[]) => string {
  const { separator, quote, escaper } = marksOf(options);
  const [trimsStart, trimsEnd] = [
    options.flag('ignoreLeadingWhiteSpace', true),
    options.flag('ignoreTrailingWhiteSpace', true),
  ];
  const [quotesAll, escapesQuotes] = [options.flag('quoteAll'), options.flag('escapeQuotes', true)];
  const [nullValue, emptyValue] = [options.text('nullValue') ?? '', options.text('emptyValue') ?? '""'];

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
