// Rows as text.
import type Table from 'cli-table3';
import { dayTimeFields, yearMonthFields } from '../../core/interval-text.js';
import { lazyRequire } from '../../core/lazy-require.js';
import type { TimeZone } from '../../core/time-zone.js';
import { DAY_TIME, type DataType, type Field, isFloating, isNumeric, YEAR_MONTH } from '../../core/types.js';
import { bufferOf, formatValue } from '../../core/value-text.js';
import type { MapValue, Value } from '../../core/values.js';
import { isoTimestamp } from './js-values.js';

export const TEXT_FORMATS = ['table', 'csv', 'json', 'hive'] as const;
export type TextFormat = (typeof TEXT_FORMATS)[number];

type Rows = readonly (readonly Value[])[];

const cliTable = lazyRequire<typeof Table>('cli-table3');

/** As Spark's spark-sql shell prints a value. */
function hiveText(value: Value, type: DataType, zone: TimeZone, isNested = false): string {
  if (value === null) return isNested ? 'null' : 'NULL';
  const nested = (child: Value, childType: DataType) => hiveText(child, childType, zone, true);
  switch (type.kind) {
    case 'string':
      return isNested ? `"${value}"` : (value as string);
    case 'date':
    case 'timestamp':
      // Spark's shell prints a year past 9999 without the sign that a cast gives it.
      return formatValue(value, type, zone).replace(/^\+/, '');
    case 'yearMonthInterval':
      return yearMonthFields(value as number, YEAR_MONTH);
    case 'dayTimeInterval':
      return dayTimeFields(value as bigint, DAY_TIME).replace(
        /(?:\.(\d+))?$/,
        (_, fraction = '') => `.${fraction.padEnd(9, '0')}`,
      );
    case 'array':
      return `[${(value as Value[]).map((element) => nested(element, type.element))}]`;
    case 'map':
      return `{${(value as MapValue).map(([k, v]) => `${nested(k, type.key)}:${nested(v, type.value)}`).sort()}}`;
    case 'struct':
      return `{${(value as Value[]).map((child, i) => `"${type.fields[i].name}":${nested(child, type.fields[i].type)}`)}}`;
    default:
      return formatValue(value, type, zone);
  }
}

/** Numbers keep all their digits, which JSON.stringify could not promise. */
function jsonText(value: Value, type: DataType, zone: TimeZone): string {
  if (value === null) return 'null';
  const object = (entries: readonly (readonly [string, Value, DataType])[]) =>
    `{${entries.map(([key, child, childType]) => `${JSON.stringify(key)}:${jsonText(child, childType, zone)}`)}}`;
  if (type.kind === 'array') return `[${(value as Value[]).map((element) => jsonText(element, type.element, zone))}]`;
  if (type.kind === 'map')
    return object((value as MapValue).map(([k, v]) => [formatValue(k, type.key, zone), v, type.value]));
  if (type.kind === 'struct')
    return object(type.fields.map((child, i) => [child.name, (value as Value[])[i], child.type]));
  if (type.kind === 'binary') return `"${bufferOf(value as Uint8Array).toString('base64')}"`;
  if (type.kind === 'timestamp' || type.kind === 'timestamp_ntz')
    return `"${isoTimestamp(value as bigint, type.kind === 'timestamp' ? zone : undefined)}"`;
  const isBare = type.kind === 'boolean' || (isNumeric(type) && (!isFloating(type) || Number.isFinite(value)));
  return isBare ? formatValue(value, type, zone) : JSON.stringify(formatValue(value, type, zone));
}

/** An empty string is quoted, which tells it from NULL. */
const csvField = (text: string) => (/^$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

const withoutControls = (text: string) =>
  text.replace(/[^\P{Cc}\n]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);

function tableText(schema: readonly Field[], rows: Rows, zone: TimeZone): string {
  const table = new (cliTable())({
    head: schema.map(({ name }) => withoutControls(name)),
    colAligns: schema.map(({ type }) => (isNumeric(type) ? 'right' : 'left')),
    style: { head: [], border: [], compact: true },
  });
  for (const row of rows)
    table.push(
      row.map((value, i) => (value === null ? 'NULL' : withoutControls(formatValue(value, schema[i].type, zone)))),
    );
  return table.toString();
}

type LineFormat = Exclude<TextFormat, 'table'>;

/** The lines before the first row. */
export const formatHeader = (format: LineFormat, schema: readonly Field[]): string[] =>
  format === 'csv' ? [schema.map(({ name }) => csvField(name)).join(',')] : [];

export function formatRow(format: LineFormat, schema: readonly Field[], row: Rows[number], zone: TimeZone): string {
  switch (format) {
    case 'hive':
      return row.map((value, i) => hiveText(value, schema[i].type, zone)).join('\t');
    case 'json':
      return jsonText(row, { kind: 'struct', fields: schema }, zone);
    case 'csv':
      return row
        .map((value, i) => (value === null ? '' : csvField(formatValue(value, schema[i].type, zone))))
        .join(',');
  }
}

/** No line break ends the text. JSON is one object per line. */
export function formatRows(format: TextFormat, schema: readonly Field[], rows: Rows, zone: TimeZone): string {
  if (schema.length === 0 && rows.length === 0) return '';
  if (format === 'table') return tableText(schema, rows, zone);
  return [...formatHeader(format, schema), ...rows.map((row) => formatRow(format, schema, row, zone))].join('\n');
}
