// Rows as a Hive table's text.

import { rowsOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { DataType } from '../../core/types.js';
import { childTypes, isNested } from '../../core/types.js';
import { bufferOf, formatValue } from '../../core/value-text.js';
import type { MapValue, Value } from '../../core/values.js';
import type { FormatWriter } from '../format.js';
import { textEncoder } from '../text/value-formatters.js';
import { zoneOf } from '../text/value-parsers.js';
import type { Dialect } from './dialect.js';
import { dialectOf, separatorAt, withEncoding } from './dialect.js';
import { openCsvText } from './open-csv.js';

type Formatter = (value: Value) => string;

/** Spark writes such text as it is, and reads other rows back. */
const cannotWrite = (character: string, name: string, hint: string) =>
  new SqlError(
    'TASK_WRITE_FAILED',
    `A value of \`${name}\` holds ${JSON.stringify(character)}, at which it would be cut in reading. ${hint}`,
  );

/** Only the separators above `depth` are looked for in a value at that depth. */
function escaper(depth: number, dialect: Dialect, name: string): (text: string) => string {
  const { separators, escapeMark, quote } = dialect;
  const special = ['\n', '\r', ...(quote ? [] : [...separators.slice(0, depth), ...(escapeMark ?? '')])];
  const codes = special.map((character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const pattern = new RegExp(`[${codes.join('')}]`, 'g');
  const replace = (character: string) => {
    if (quote) throw cannotWrite(character, name, 'OpenCSVSerde has no way to escape it.');
    if (!escapeMark) throw cannotWrite(character, name, "Add ESCAPED BY '\\\\' after FIELDS TERMINATED BY.");
    return escapeMark + ({ '\n': 'n', '\r': 'r' }[character] ?? character);
  };
  return (text) => (quote ? openCsvText(text.replace(pattern, replace), dialect) : text.replace(pattern, replace));
}

function valueFormatter(type: DataType, depth: number, dialect: Dialect, zone: TimeZone, name: string): Formatter {
  const below = (child: DataType, steps: number) => fieldFormatter(child, depth + steps, dialect, zone, name);
  if (!isNested(type)) {
    const escaped = escaper(depth, dialect, name);
    if (type.kind === 'binary') return (value) => bufferOf(value as Uint8Array).toString('base64');
    return (value) => escaped(formatValue(value, type, zone));
  }
  const separator = separatorAt(dialect, depth);
  if (type.kind === 'map') {
    const keySeparator = separatorAt(dialect, depth + 1);
    const formatKey = below(type.key, 2);
    const formatItem = below(type.value, 2);
    return (value) =>
      (value as MapValue).map(([key, item]) => formatKey(key) + keySeparator + formatItem(item)).join(separator);
  }
  const formatters = childTypes(type).map((child) => below(child, 1));
  return (value) =>
    (value as Value[]).map((item, i) => formatters[type.kind === 'array' ? 0 : i](item)).join(separator);
}

function fieldFormatter(type: DataType, depth: number, dialect: Dialect, zone: TimeZone, name: string): Formatter {
  const format = valueFormatter(type, depth, dialect, zone, name);
  return (value) => (value === null ? dialect.nullText : format(value));
}

export const writer: FormatWriter = {
  canHold: ({ kind }) => kind !== 'calendarInterval',

  createEncoder(schema, options) {
    const dialect = dialectOf(options);
    const [separator] = dialect.separators;
    const types = schema.map(({ type }) => type);
    const formatters = schema.map(({ name, type }) => fieldFormatter(type, 1, dialect, zoneOf(options), name));
    const lineOf = (row: readonly Value[]) => `${row.map((value, i) => formatters[i](value)).join(separator)}\n`;
    const textOf = (batch: Batch) => rowsOf(batch, types).map(lineOf).join('');
    const encodingOptions = withEncoding(options);
    // The lines that reading skips must not be rows.
    const header = `${schema.map(({ name }) => name.replace(/\s/g, ' ')).join(separator)}\n`;
    const footer = textEncoder(encodingOptions, '\n'.repeat(dialect.footerLineCount), textOf);
    return { ...textEncoder(encodingOptions, header.repeat(dialect.headerLineCount), textOf), tail: footer.head };
  },
};
