// The rows of batches as JavaScript arrays and objects.
import { readerOf } from '../../columnar/values.js';
import type { Batch, IndexedVector, NumberVector, Vector } from '../../columnar/vector.js';
import { formatDate } from '../../core/datetime-text.js';
import type { TimeZone } from '../../core/time-zone.js';
import { type DataType, type Field, isIntegral, STRING } from '../../core/types.js';
import { jsConverter, type ValueOptions } from './js-values.js';

type JsReader = (row: number) => unknown;

/** An integer in a number lane is a safe one already, so a BIGINT need not become a bigint on its way to a number. */
function narrowIntegerReaderOf({ values, nulls }: NumberVector): JsReader {
  // Adding 0 turns the -0 of a product into 0.
  return (row) => (nulls?.[row] ? null : values[row] + 0);
}

/** Results are often in the order of their dates, and writing one takes far longer than comparing it with the last. */
function dateTextReaderOf({ values, nulls }: NumberVector): JsReader {
  let lastDay: number | undefined;
  let lastText = '';
  return (row) => {
    if (nulls?.[row]) return null;
    if (values[row] !== lastDay) {
      lastDay = values[row];
      lastText = formatDate(lastDay);
    }
    return lastText;
  };
}

/** Rows with one entry of a dictionary share its string. */
function entryReaderOf({ base, rows }: IndexedVector): JsReader {
  const read = readerOf(base, STRING);
  const entries = Array.from({ length: base.length }, (_, entry) => read(entry));
  return (row) => entries[rows[row]];
}

function jsReaderOf(vector: Vector, type: DataType, zone: () => TimeZone, options: ValueOptions): JsReader {
  const givesNumbers = isIntegral(type) && !(type.kind === 'bigint' && options.bigint);
  if (vector.form === 'number' && givesNumbers) return narrowIntegerReaderOf(vector);
  if (vector.form === 'number' && type.kind === 'date' && options.dates !== 'date') return dateTextReaderOf(vector);
  if (vector.form === 'indexed' && type.kind === 'string' && vector.base.length <= vector.length)
    return entryReaderOf(vector);
  const read = readerOf(vector, type);
  const convert = jsConverter(type, zone, options);
  return (row) => convert(read(row));
}

/** Gives what `toRow` makes of each row's values. */
export function jsRowsOf<T>(
  batches: readonly Batch[],
  schema: readonly Field[],
  zone: () => TimeZone,
  options: ValueOptions,
  toRow: (values: unknown[]) => T,
): T[] {
  const rows: T[] = [];
  for (const { columns, rowCount } of batches) {
    const readers = columns.map((column, i) => jsReaderOf(column, schema[i].type, zone, options));
    for (let row = 0; row < rowCount; row++) {
      const values = new Array<unknown>(readers.length);
      for (let i = 0; i < readers.length; i++) values[i] = readers[i](row);
      rows.push(toRow(values));
    }
  }
  return rows;
}

/** The function turns a row's values into an object with these columns. */
export function objectMakerFor(schema: readonly Field[]): (values: unknown[]) => Record<string, unknown> {
  const names = schema.map(({ name }) => name);
  // Each row starts as a copy of this one. All then have one hidden class, and `__proto__` is a field like any other.
  const blank: Record<string, unknown> = Object.fromEntries(names.map((name) => [name, null]));
  return (values) => {
    const row = { ...blank };
    for (let i = 0; i < names.length; i++) row[names[i]] = values[i];
    return row;
  };
}
