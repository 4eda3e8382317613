// How a Hive table's text is delimited, from the properties of its SerDe.

import { SqlError, unsupported } from '../../core/errors.js';
import type { Options } from '../../logical/syntax.js';
import { countOption, flagOption, textOption } from '../options.js';
import { isOpenCsv } from './storage.js';

export type Dialect = Readonly<{
  /** By depth: between fields, between the items of a collection, between a key and its value, and so on. */
  separators: readonly string[];
  escapeMark?: string;
  nullText: string;
  lastColumnTakesRest: boolean;
  /** Set for OpenCSVSerde, whose fields may be quoted and are never NULL. */
  quote?: string;
  headerLineCount: number;
  footerLineCount: number;
}>;

/** The control characters that Hive uses below the first three depths. It leaves out those that mean something in text. */
const DEEP_SEPARATORS = [4, 5, 6, 7, 8, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29, 30, 31].map(
  (code) => String.fromCharCode(code),
);

/** Hive takes a number for the code of a byte, and of other text only the first character. */
function characterOf(options: Options, ...names: string[]): string | undefined {
  const text = names.map((name) => textOption(options, name)).find(Boolean);
  if (text === undefined) return undefined;
  const code = /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN;
  return code >= -128 && code <= 127 ? String.fromCharCode(code & 0xff) : text[0];
}

export function dialectOf(options: Options): Dialect {
  const lineEnd = characterOf(options, 'line.delim', 'lineDelim') ?? '\n';
  if (lineEnd !== '\n') throw unsupported("LINES TERMINATED BY another character than '\\n'");
  const skipped = {
    headerLineCount: countOption(options, 'skip.header.line.count') ?? 0,
    footerLineCount: countOption(options, 'skip.footer.line.count') ?? 0,
  };
  if (isOpenCsv(options)) {
    const quote = textOption(options, 'quoteChar')?.[0] ?? '"';
    const given = textOption(options, 'escapeChar')?.[0];
    const separators = [textOption(options, 'separatorChar')?.[0] ?? ','];
    const escapeMark = given === undefined || given === '"' ? '\\' : given;
    return { separators, quote, escapeMark, nullText: '', lastColumnTakesRest: false, ...skipped };
  }
  return {
    separators: [
      characterOf(options, 'field.delim', 'fieldDelim', 'serialization.format') ?? '\x01',
      // Hive before version 3 misspelled this name.
      characterOf(options, 'collection.delim', 'colelction.delim', 'collectionDelim') ?? '\x02',
      characterOf(options, 'mapkey.delim', 'mapkeyDelim') ?? '\x03',
      ...DEEP_SEPARATORS,
    ],
    escapeMark: characterOf(options, 'escape.delim', 'escapeDelim'),
    nullText: textOption(options, 'serialization.null.format') ?? '\\N',
    lastColumnTakesRest: flagOption(options, 'serialization.last.column.takes.rest') ?? false,
    ...skipped,
  };
}

export function separatorAt({ separators }: Dialect, depth: number): string {
  if (depth < separators.length) return separators[depth];
  throw new SqlError(
    'UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE',
    "A column is nested too deeply for this Hive table's text.",
  );
}

/** Gives Hive's `serialization.encoding` the name that text files have for it. */
export function withEncoding(options: Options): Options {
  const encoding = textOption(options, 'serialization.encoding');
  return encoding === undefined ? options : { encoding, ...options };
}
