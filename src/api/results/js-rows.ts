// The rows of batches as JavaScript arrays and objects.
import { readerOf } from '../../columnar/values.js';
import { type Batch, baseOf, type Vector } from '../../columnar/vector.js';
import type { TimeZone } from '../../core/time-zone.js';
import { type DataType, DOUBLE, type Field } from '../../core/types.js';
import { jsConverter, type ValueOptions } from './js-values.js';

type JsReader = (row: number) => unknown;

/** A BIGINT in a number lane is a safe integer already, and need not become a bigint on its way to a number. */
function narrowIntegerReaderOf(vector: Vector): JsReader {
  const read = readerOf(vector, DOUBLE);
  return (row) => {
    const value = read(row);
    // The lane may hold the -0 of a product.
    return value === 0 ? 0 : value;
  };
}

function jsReaderOf(vector: Vector, type: DataType, zone: () => TimeZone, options: ValueOptions): JsReader {
  if (type.kind === 'bigint' && !options.bigint && baseOf(vector).form === 'number')
    return narrowIntegerReaderOf(vector);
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
