// The rows of createDataFrame.
import type { Table } from 'apache-arrow';
import { batchOfArrow, fieldsOfArrowTable } from '../../columnar/arrow-import.js';
import { rowsOf } from '../../columnar/values.js';
import { SqlError } from '../../core/errors.js';
import { didYouMean } from '../../core/suggest.js';
import type { TimeZone } from '../../core/time-zone.js';
import { type Field, field } from '../../core/types.js';
import type { FrameStep } from '../../logical/frame-syntax.js';
import { parseSchema } from '../../parser/parse.js';
import { inferFields, inferType, isRecord, ownValue, sqlConverter } from './sql-values.js';

export type LocalData = Iterable<unknown> | Table;
/** DDL such as `'id INT, name STRING'`, or only the names. */
export type LocalSchema = string | readonly string[];

const invalid = (reason: string) => new SqlError('INVALID_ARGUMENT', reason);
export const isArrowTable = (data: LocalData): data is Table => 'batches' in data && 'schema' in data;

export function fieldsOfDdl(ddl: string): readonly Field[] {
  const type = parseSchema(ddl);
  return type.kind === 'struct' ? type.fields : [field('value', type)];
}

function inferredSchema(rows: readonly unknown[], names: readonly string[] | undefined): readonly Field[] {
  if (rows.length === 0)
    throw new SqlError('INVALID_ARGUMENT', "Without rows there are no types to infer. Pass a schema such as 'id INT'.");
  const [first] = rows;
  if (isRecord(first) && !names) return inferFields(rows.filter(isRecord));
  const columns = names ?? (Array.isArray(first) ? first.map((_, i) => `_${i + 1}`) : ['value']);
  const cell = (row: unknown, i: number) =>
    isRecord(row) ? ownValue(row, columns[i]) : Array.isArray(row) ? row[i] : row;
  return columns.map((name, i) => field(name, inferType(rows.map((row) => cell(row, i)))));
}

/** A column that no object has is more likely misspelt than empty, if the objects have a key that no column takes. */
function checkKeys(records: readonly Record<string, unknown>[], schema: readonly Field[]): void {
  const absent = schema.find(({ name }) => !records.some((record) => name in record));
  const spare = Object.keys(records[0] ?? {}).filter((key) => !schema.some(({ name }) => name === key));
  if (absent && spare.length > 0)
    throw invalid(`No row has the key \`${absent.name}\`.${didYouMean(absent.name, spare)}`);
}

export function localRows(data: LocalData, given: LocalSchema | undefined, zone: () => TimeZone): FrameStep {
  if (typeof data !== 'object' || data === null || !(Symbol.iterator in data))
    throw invalid('createDataFrame takes an array of rows, or an Arrow table.');
  if (isArrowTable(data)) {
    if (given) throw invalid('An Arrow table brings its own schema. Use toDF() or cast() to change it.');
    // Arrow does not enforce that a field without `nullable` has no nulls.
    const schema = fieldsOfArrowTable(data).map((column) => ({ ...column, nullable: true }));
    const types = schema.map(({ type }) => type);
    return { kind: 'LocalRows', schema, rows: data.batches.flatMap((batch) => rowsOf(batchOfArrow(batch), types)) };
  }
  const items = [...data];
  const schema = typeof given === 'string' ? fieldsOfDdl(given) : inferredSchema(items, given);
  if (given) checkKeys(items.filter(isRecord), schema);
  const converters = schema.map(({ type, nullable }) => sqlConverter(type, zone, nullable));
  const rows = items.map((item, row) => {
    const cells = isRecord(item) ? schema.map(({ name }) => ownValue(item, name)) : Array.isArray(item) ? item : [item];
    if (cells.length !== schema.length)
      throw invalid(`Row ${row + 1} has ${cells.length} values, but there are ${schema.length} columns.`);
    return converters.map((convert, i) => {
      try {
        return convert(cells[i]);
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        throw new SqlError(error.condition, `Row ${row + 1}, column \`${schema[i].name}\`: ${error.reason}`);
      }
    });
  });
  return { kind: 'LocalRows', schema, rows, isOrderedByKeys: !given && isRecord(items[0]) };
}
