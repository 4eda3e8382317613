// Files of one table may differ in their columns. They are matched by name, and types widen where no value is lost.

import { readerOf, vectorOf } from '../columnar/values.js';
import { type FlatVector, indexedVector, storedChildTypes, type Vector } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import { mapOverlapping } from '../core/map-overlapping.js';
import { timeZone } from '../core/time-zone.js';
import * as types from '../core/types.js';
import { converterOf } from '../functions/cast/converters.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion } from '../logical/table.js';
import type { FileFormat } from './format.js';
import { flagOption } from './options.js';

const INTEGRAL_DIGITS: Readonly<Record<string, number>> = { tinyint: 3, smallint: 5, int: 10, bigint: 19 };

/** An exact match wins over one that differs in case. */
export function indexOfName(names: readonly string[], name: string): number {
  const exact = names.indexOf(name);
  return exact >= 0 ? exact : names.findIndex((other) => other.toLowerCase() === name.toLowerCase());
}

export const namesOf = (fields: readonly Readonly<{ name: string }>[]) => fields.map(({ name }) => name);

function widerNumber(a: types.DataType, b: types.DataType): types.DataType | undefined {
  if (types.isIntegral(a) && types.isIntegral(b)) return INTEGRAL_DIGITS[a.kind] > INTEGRAL_DIGITS[b.kind] ? a : b;
  // DOUBLE loses digits of a BIGINT beyond 2^53 only, and reading such a value fails.
  if (types.isFloating(a) || types.isFloating(b))
    return a.kind === 'decimal' || b.kind === 'decimal' ? undefined : types.DOUBLE;
  const [x, y] = [a, b].map((type) =>
    type.kind === 'decimal' ? type : types.decimalType(INTEGRAL_DIGITS[type.kind], 0),
  );
  const scale = Math.max(x.scale, y.scale);
  const precision = Math.max(x.precision - x.scale, y.precision - y.scale) + scale;
  return precision <= types.MAX_PRECISION ? types.decimalType(precision, scale) : undefined;
}

function mergeFields(known: readonly types.Field[], added: readonly types.Field[], onClash: Clash): types.Field[] {
  const [merged, names] = [[...known], namesOf(known)];
  for (const column of added) {
    const at = indexOfName(names, column.name);
    if (at < 0) merged.push(column);
    else merged[at] = types.field(known[at].name, mergeTypes(known[at].type, column.type, column.name, onClash));
  }
  return merged;
}

type Clash = (name: string, a: types.DataType, b: types.DataType) => never;

function mergeTypes(a: types.DataType, b: types.DataType, name: string, onClash: Clash): types.DataType {
  if (b.kind === 'void' || types.sameType(a, b)) return a;
  if (a.kind === 'void') return b;
  if (a.kind === 'struct' && b.kind === 'struct') return types.structType(mergeFields(a.fields, b.fields, onClash));
  if (a.kind === 'array' && b.kind === 'array') return types.arrayType(mergeTypes(a.element, b.element, name, onClash));
  if (a.kind === 'map' && b.kind === 'map')
    return types.mapType(mergeTypes(a.key, b.key, name, onClash), mergeTypes(a.value, b.value, name, onClash));
  if ([a.kind, b.kind].sort().join() === 'date,timestamp_ntz') return types.TIMESTAMP_NTZ;
  return (types.isNumeric(a) && types.isNumeric(b) ? widerNumber(a, b) : undefined) ?? onClash(name, a, b);
}

/** The schema inference of a format whose files each state their columns. */
export const mergingSchemas =
  (schemaOf: (file: FileVersion, options: Options) => Promise<readonly types.Field[]>): FileFormat['inferSchema'] =>
  async (files, options) => {
    const consulted = flagOption(options, 'mergeSchema') === false ? files.slice(0, 1) : files;
    const schemas = await mapOverlapping(consulted, (file) => schemaOf(file, options));
    const clashIn =
      ({ path }: FileVersion): Clash =>
      (name, a, b) => {
        throw new SqlError(
          'CANNOT_MERGE_SCHEMAS',
          `\`${name}\` is ${types.typeSql(b)} in ${path}, but ${types.typeSql(a)} in the files before it.`,
        );
      };
    return { columns: schemas.reduce((merged, schema, i) => mergeFields(merged, schema, clashIn(files[i]))) };
  };

function canRead(stored: types.DataType, wanted: types.DataType): boolean {
  if (stored.kind === 'void' || types.sameType(stored, wanted)) return true;
  if (stored.kind === 'struct' && wanted.kind === 'struct')
    return wanted.fields.every(({ name, type }) =>
      canRead(stored.fields[indexOfName(namesOf(stored.fields), name)]?.type ?? types.VOID, type),
    );
  if (types.isNested(stored) && stored.kind === wanted.kind)
    return types.childTypes(stored).every((child, i) => canRead(child, types.childTypes(wanted)[i]));
  if (types.isNumeric(stored) && types.isNumeric(wanted))
    return (
      (types.isIntegral(stored) && types.isIntegral(wanted)) ||
      types.sameType(widerNumber(stored, wanted) ?? stored, wanted)
    );
  return (
    [types.isText, types.isTimestamp].some((isKind) => isKind(stored) && isKind(wanted)) ||
    (types.isAnsiInterval(stored) && stored.kind === wanted.kind) ||
    (stored.kind === 'date' && wanted.kind === 'timestamp_ntz')
  );
}

/** For each column of the table, its place among the file's columns, or -1. */
export function matchColumns(
  file: FileVersion,
  stored: readonly types.Field[],
  schema: readonly types.Field[],
): number[] {
  const names = namesOf(stored);
  return schema.map(({ name, type }) => {
    const at = indexOfName(names, name);
    if (at < 0 || canRead(stored[at].type, type)) return at;
    throw new SqlError(
      'FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH',
      `In ${file.path}, \`${name}\` is ${types.typeSql(stored[at].type)}, not ${types.typeSql(type)}.`,
    );
  });
}

export const nullVector = (type: types.DataType, length: number) =>
  indexedVector(vectorOf([null], type), new Uint8Array(length));

function conformFlat(vector: FlatVector, stored: types.DataType, wanted: types.DataType): FlatVector {
  if (vector.form === 'list')
    return { ...vector, elements: conform(vector.elements, storedChildTypes(stored)[0], storedChildTypes(wanted)[0]) };
  if (vector.form === 'struct' && stored.kind === 'struct' && wanted.kind === 'struct') {
    const fields = wanted.fields.map(({ name, type }) => {
      const at = indexOfName(namesOf(stored.fields), name);
      return at < 0 ? nullVector(type, vector.length) : conform(vector.fields[at], stored.fields[at].type, type);
    });
    return { ...vector, fields };
  }
  if (types.isText(stored) || types.isAnsiInterval(stored) || types.isTimestamp(stored)) return vector;
  const [read, convert] = [readerOf(vector, stored), converterOf(stored, wanted, timeZone('UTC'))];
  const values = Array.from({ length: vector.length }, (_, row) => {
    const value = read(row);
    if (typeof value === 'bigint' && wanted.kind === 'double' && BigInt(Number(value)) !== value)
      throw new Error(`the BIGINT ${value} would lose digits as the DOUBLE that the table holds`);
    return value === null ? null : convert(value);
  });
  return vectorOf(values, wanted);
}

/** Gives a file's column the table's type, which `matchColumns` has accepted. */
export function conform(vector: Vector, stored: types.DataType, wanted: types.DataType): Vector {
  if (types.sameType(stored, wanted)) return vector;
  if (stored.kind === 'void') return nullVector(wanted, vector.length);
  return vector.form === 'indexed'
    ? indexedVector(conformFlat(vector.base, stored, wanted), vector.rows)
    : conformFlat(vector, stored, wanted);
}
