// Plain text: one STRING column, with a row for each line or, with the option `wholetext`, for each file.

import { rowsOf, vectorOf } from '../columnar/values.js';
import { SqlError } from '../core/errors.js';
import type { Field } from '../core/types.js';
import { field, STRING } from '../core/types.js';
import { bufferOf } from '../core/value-text.js';
import type { Options } from '../logical/syntax.js';
import type { FileFormat, FormatWriter } from './format.js';
import { flagOption } from './options.js';
import type { ByteRange, TextSource, Window } from './text/source.js';
import { CR, estimateRows, LF, lineEndOf, maxStringBytes, openText, scanWindows, splitRanges } from './text/source.js';
import { textEncoder } from './text/value-formatters.js';

type Location = Readonly<{ source: TextSource; range: ByteRange }>;

const USUAL_LINE_BYTES = 80;

const isWhole = (options: Options) => flagOption(options, 'wholetext') === true;

function assertOneString(schema: readonly Field[]): void {
  if (schema.length !== 1 || schema[0].type.kind !== 'string')
    throw new SqlError('UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE', 'The format text holds exactly one column, a STRING.');
}

/** A CR in the last place may be half of a CRLF, so it ends no line yet. */
function endOfLines(bytes: Uint8Array): number {
  const buffer = bufferOf(bytes);
  return Math.max(buffer.lastIndexOf(LF), buffer.subarray(0, -1).lastIndexOf(CR)) + 1;
}

function linesIn({ bytes, isLast }: Window) {
  const byteCount = isLast ? bytes.length : endOfLines(bytes);
  const texts = bufferOf(bytes)
    .toString('utf8', 0, byteCount)
    .split(/\r\n|\r|\n/);
  if (texts.at(-1) === '') texts.pop();
  return { texts, byteCount };
}

const wholeTextIn = ({ bytes, isLast }: Window) =>
  isLast ? { texts: [bufferOf(bytes).toString()], byteCount: bytes.length } : { texts: [], byteCount: 0 };

const writer: FormatWriter = {
  canHold: ({ kind }) => kind === 'string',
  createEncoder(schema, options) {
    assertOneString(schema);
    const lineEnd = lineEndOf(options);
    return textEncoder(options, '', (batch) =>
      rowsOf(batch, [STRING])
        .map(([text]) => (text ?? '') + lineEnd)
        .join(''),
    );
  },
};

export const format: FileFormat = {
  usesTimeZone: false,
  inferSchema: async () => ({ columns: [field('value', STRING)] }),

  async splitsOf(file, schema, options) {
    assertOneString(schema);
    const source = await openText(file, options, maxStringBytes());
    const all = { start: source.start };
    const ranges = isWhole(options) ? [all] : await splitRanges(source, all, endOfLines);
    return ranges.map((range) => ({
      rowCount: estimateRows(source, range, USUAL_LINE_BYTES),
      location: { source, range } satisfies Location,
    }));
  },

  async *read({ split, options, ordinals }) {
    const { source, range } = split.location as Location;
    for await (const { texts } of scanWindows(source, range, isWhole(options) ? wholeTextIn : linesIn))
      if (texts.length > 0) yield { rowCount: texts.length, columns: ordinals.map(() => vectorOf(texts, STRING)) };
  },

  loadWriter: async () => writer,
};
