// The rows of session.insert(), as batches with the table's columns.

import type { Table } from 'apache-arrow';
import { batchOfArrow, fieldsOfArrow } from '../columnar/arrow-import.js';
import { sliceBatch } from '../columnar/select.js';
import { batchOf, readerOf, vectorOf } from '../columnar/values.js';
import { type Batch, indexedVector, type Vector } from '../columnar/vector.js';
import { defaultOf } from '../commands/columns.js';
import { sessionZone } from '../commands/constants.js';
import { hasNull, nullNotAllowed } from '../commands/new-rows.js';
import { assertDistinctNames } from '../commands/object-names.js';
import type { TableColumn } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { once } from '../core/once.js';
import { didYouMean } from '../core/suggest.js';
import type { TimeZone } from '../core/time-zone.js';
import { timeZone } from '../core/time-zone.js';
import { childTypes, type DataType, type Field, sameType, typeSql } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { StatementContext } from '../engine/statement-context.js';
import { converterOf } from '../functions/cast/converters.js';
import { fitLength } from '../functions/cast/lengths.js';
import { canStore } from '../functions/cast/rules.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { isArrowTable } from './dataframe/local-rows.js';
import { isRecord, sqlConverter } from './dataframe/sql-values.js';

export type InsertedRows = Iterable<object> | Table;

export type TakenRows = unknown[] | Table;

/** So many values are converted between two turns of the event loop. */
const VALUES_PER_BATCH = 32_768;

/** Runs `work`, and says where its error is. Rows count from 1. */
function inCell<T>(row: number, column: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    throw new SqlError(error.condition, `Row ${row + 1}, column \`${column}\`: ${error.reason}`);
  }
}

/** A struct that CREATE TABLE ... AS made may say that a field has no NULLs, but INSERT does not hold it to that. */
function withNullableFields(type: DataType): DataType {
  const children = childTypes(type).map(withNullableFields);
  if (type.kind === 'array') return { ...type, element: children[0] };
  if (type.kind === 'map') return { ...type, value: children[1] };
  if (type.kind !== 'struct') return type;
  return { ...type, fields: type.fields.map(({ name }, i) => ({ name, type: children[i], nullable: true })) };
}

function placeFinderOf(columns: readonly Field[]): (name: string) => number {
  const places = new Map(columns.map(({ name }, place) => [name.toLowerCase(), place]));
  return (name) => {
    const place = places.get(name.toLowerCase());
    if (place !== undefined) return place;
    const names = columns.map((column) => column.name);
    throw new SqlError('UNRESOLVED_COLUMN.WITH_SUGGESTION', `The table has no such column.${didYouMean(name, names)}`);
  };
}

/** Reads an object as a row of these columns. A value that it leaves out is undefined. */
export function objectReaderOf(columns: readonly Field[], zone: () => TimeZone) {
  const placeOf = placeFinderOf(columns);
  const converters = columns.map(({ type }) => sqlConverter(withNullableFields(type), zone, true, true));
  return (object: unknown, row: number): (Value | undefined)[] => {
    if (!isRecord(object)) throw new SqlError('INVALID_ARGUMENT', `Row ${row + 1} is not an object.`);
    const given = new Array<Value | undefined>(columns.length);
    for (const key of Object.keys(object))
      inCell(row, key, () => {
        const place = placeOf(key);
        if (given[place] !== undefined) throw new SqlError('COLUMN_ALREADY_EXISTS', 'Two keys name this column.');
        if (object[key] !== undefined) given[place] = converters[place](object[key]);
      });
    return given;
  };
}

/** The columns of a table, and the values that they take. */
class Columns {
  readonly #defaults: readonly (() => Value)[];
  readonly rowsPerBatch: number;

  constructor(
    readonly all: readonly TableColumn[],
    readonly context: StatementContext,
  ) {
    this.#defaults = all.map((column) => once(() => evaluateConstant(defaultOf(column, context))));
    this.rowsPerBatch = Math.ceil(VALUES_PER_BATCH / all.length);
  }

  zone = () => timeZone(sessionZone(this.context));

  /** An undefined value stands for the default. */
  stored(place: number, given: Value | undefined): Value {
    const { name, nullable, declared } = this.all[place];
    const value = given === undefined ? this.#defaults[place]() : given;
    if (value === null && !nullable) throw nullNotAllowed(name);
    return declared ? fitLength(value, declared, true) : value;
  }
}

async function* batchesOfObjects(objects: readonly unknown[], columns: Columns): AsyncIterable<Batch> {
  const types = columns.all.map(({ type }) => type);
  const read = objectReaderOf(columns.all, columns.zone);
  const valuesOf = (object: unknown, row: number): Value[] => {
    const given = read(object, row);
    return columns.all.map(({ name }, place) => inCell(row, name, () => columns.stored(place, given[place])));
  };
  for (let first = 0; first < objects.length; first += columns.rowsPerBatch) {
    if (first > 0) await columns.context.assertWanted();
    const rows = objects.slice(first, first + columns.rowsPerBatch).map((object, i) => valuesOf(object, first + i));
    yield batchOf(rows, types);
  }
}

/** Text is parsed as that of an object is, and any other type is converted as by INSERT. */
function arrowConverterOf(from: DataType, { name, type }: Field, columns: Columns): (value: Value) => Value {
  if (from.kind === 'string') return sqlConverter(type, columns.zone);
  if (!canStore(from, type))
    throw new SqlError(
      'INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST',
      `\`${name}\` is ${typeSql(type)} and cannot take ${typeSql(from)}.`,
    );
  const convert = converterOf(from, type, columns.zone());
  return (value) => (value === null ? null : convert(value));
}

/** A part of a column of an Arrow table, which begins at `firstRow` of the whole. */
type ArrowPart = Readonly<{ vector: Vector; type: DataType; firstRow: number; omitted?: Uint8Array }>;

function storedVector({ vector, type: from, firstRow, omitted }: ArrowPart, place: number, columns: Columns): Vector {
  const column = columns.all[place];
  const isWhole = !omitted?.includes(1) && (column.nullable || !hasNull(vector));
  if (sameType(from, column.type) && !column.declared && isWhole) return vector;
  const read = readerOf(vector, from);
  const convert = arrowConverterOf(from, column, columns);
  const givenAt = (row: number) => (omitted?.[row] ? undefined : convert(read(row)));
  const valueAt = (row: number) => inCell(firstRow + row, column.name, () => columns.stored(place, givenAt(row)));
  return vectorOf(
    Array.from({ length: vector.length }, (_, row) => valueAt(row)),
    column.type,
  );
}

async function* batchesOfArrow(table: Table, omitted: readonly Uint8Array[], columns: Columns): AsyncIterable<Batch> {
  const fields = fieldsOfArrow(table.schema);
  assertDistinctNames(fields.map(({ name }) => name));
  const placeOf = placeFinderOf(columns.all);
  const places = fields.map(({ name }) => inCell(0, name, () => placeOf(name)));
  let firstRow = 0;
  for (const whole of table.batches.map(batchOfArrow))
    for (let start = 0; start < whole.rowCount; start += columns.rowsPerBatch) {
      if (firstRow > 0) await columns.context.assertWanted();
      const { rowCount, columns: vectors } = sliceBatch(whole, start, start + columns.rowsPerBatch);
      const vectorFor = ({ name, type }: Field, place: number) => {
        const at = places.indexOf(place);
        if (at >= 0) {
          const flags = omitted[at]?.subarray(firstRow, firstRow + rowCount);
          return storedVector({ vector: vectors[at], type: fields[at].type, firstRow, omitted: flags }, place, columns);
        }
        const value = inCell(firstRow, name, () => columns.stored(place, undefined));
        return indexedVector(vectorOf([value], type), new Uint8Array(rowCount));
      };
      yield { rowCount, columns: columns.all.map(vectorFor) };
      firstRow += rowCount;
    }
}

/** Takes the list of rows at once, so that the caller may reuse it. Their values are read when the table is known. */
export function takenRows(rows: InsertedRows): TakenRows {
  if (typeof rows !== 'object' || rows === null || !(Symbol.iterator in rows))
    throw new SqlError('INVALID_ARGUMENT', 'insert takes an array of objects, or an Arrow table.');
  return isArrowTable(rows) ? rows : [...rows];
}

/** For each column of an Arrow table, `omitted` may have a byte per row, which is 1 to ask for the default. */
export function batchSourceOf(given: TakenRows, omitted: readonly Uint8Array[] = []) {
  return (all: readonly TableColumn[], context: StatementContext): AsyncIterable<Batch> => {
    const columns = new Columns(all, context);
    return Array.isArray(given) ? batchesOfObjects(given, columns) : batchesOfArrow(given, omitted, columns);
  };
}
