// Reading the vectors of a result as JavaScript values.
import { readerOf } from '../../columnar/values.js';
import { baseOf, type Vector } from '../../columnar/vector.js';
import type { TimeZone } from '../../core/time-zone.js';
import { type DataType, DOUBLE } from '../../core/types.js';
import { jsConverter, type ValueOptions } from './js-values.js';

export type JsReader = (row: number) => unknown;

/** A BIGINT in a number lane is a safe integer already, and need not become a bigint on its way to a number. */
function narrowIntegerReaderOf(vector: Vector): JsReader {
  const read = readerOf(vector, DOUBLE);
  return (row) => {
    const value = read(row);
    // The lane may hold the -0 of a product.
    return value === 0 ? 0 : value;
  };
}

export function jsReaderOf(vector: Vector, type: DataType, zone: () => TimeZone, options: ValueOptions): JsReader {
  if (type.kind === 'bigint' && !options.bigint && baseOf(vector).form === 'number')
    return narrowIntegerReaderOf(vector);
  const read = readerOf(vector, type);
  const convert = jsConverter(type, zone, options);
  return (row) => convert(read(row));
}
