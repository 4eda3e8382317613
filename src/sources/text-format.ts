// Plain text: one STRING column, with a row for each line or, with the option `wholetext`, for each file.

import { rowsOf, vectorOf } from '../columnar/values.js';
import { SqlError } from '../core/errors.js';
import type { Field } from '../core/types.js';
import { field, STRING } from '../core/types.js';
import { bufferOf } from '../core/value-text.js';
import type { Options } from '../logical/syntax.js';
import type { FileFormat, FormatWriter } from './format.js';
import { flagOption, invalidOption, textOption } from './options.js';
import { endOfLines, linesIn, USUAL_LINE_BYTES } from './text/lines.js';
import type { ByteRange, TextSource, Window } from './text/source.js';
import { estimateRows, maxStringBytes, openText, scanWindows, splitRanges } from './text/source.js';
import { textEncoder } from './text/value-formatters.js';

type Location = Readonly<{ source: TextSource; range: ByteRange }>;

const isWhole = (options: Options) => flagOption(options, 'wholetext') === true;

function assertOneString(schema: readonly Field[]): void {
  if (schema.length !== 1 || schema[0].type.kind !== 'string')
    throw new SqlError('UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE', 'The format text holds exactly one column, a STRING.');
}

function separatorOf(options: Options): string | undefined {
  const separator = textOption(options, 'lineSep');
  if (separator === '') throw invalidOption('lineSep', separator, 'at least one character');
  return separator;
}

const wholeTextIn = ({ bytes, isLast }: Window) =>
  isLast ? { texts: [bufferOf(bytes).toString()], byteCount: bytes.length } : { texts: [], byteCount: 0 };

const writer: FormatWriter = {
  canHold: ({ kind }) => kind === 'string',
  createEncoder(schema, options) {
    assertOneString(schema);
    const lineEnd = separatorOf(options) ?? '\n';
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
    const separator = separatorOf(options);
    const { linesep: _, ...others } = options;
    const source = await openText(file, others, maxStringBytes());
    const all = { start: source.start };
    const ranges = isWhole(options) ? [all] : await splitRanges(source, all, (bytes) => endOfLines(bytes, separator));
    return ranges.map((range) => ({
      rowCount: estimateRows(source, range, USUAL_LINE_BYTES),
      location: { source, range } satisfies Location,
    }));
  },

  async *read({ split, options, ordinals }) {
    const { source, range } = split.location as Location;
    const textsIn = isWhole(options) ? wholeTextIn : (window: Window) => linesIn(window, separatorOf(options));
    for await (const { texts } of scanWindows(source, range, textsIn))
      if (texts.length > 0) yield { rowCount: texts.length, columns: ordinals.map(() => vectorOf(texts, STRING)) };
  },

  loadWriter: async () => writer,
};
