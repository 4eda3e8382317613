// Files of one table may differ in their columns. They are matched by name, and types widen where no value is lost.

import { readerOf, vectorOf } from '../columnar/values.js';
import { type FlatVector, indexedVector, storedChildTypes, type Vector } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import { mapOverlapping } from '../core/map-overlapping.js';
import { timeZone } from '../core/time-zone.js';
import * as types from '../core/types.js';
import { converterOf } from '../functions/cast/converters.js';
import { isLosslessCast } from '../functions/cast/rules.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion } from '../logical/table.js';
import type { FileFormat } from './format.js';
import { isLikeSpark } from './like-spark.js';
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
  const asDecimal = (type: types.DataType) =>
    type.kind === 'decimal' ? type : types.decimalType(INTEGRAL_DIGITS[type.kind], 0);
  const x = asDecimal(a);
  const y = asDecimal(b);
  const scale = Math.max(x.scale, y.scale);
  const precision = Math.max(x.precision - x.scale, y.precision - y.scale) + scale;
  return precision <= types.MAX_PRECISION ? types.decimalType(precision, scale) : undefined;
}

/** Two types that have nothing in common. `name` is that of the innermost field. */
class Clash {
  constructor(
    readonly name: string,
    readonly known: types.DataType,
    readonly added: types.DataType,
  ) {}
}

function mergeFields(known: readonly types.Field[], added: readonly types.Field[]): types.Field[] | Clash {
  const merged = [...known];
  const names = namesOf(known);
  for (const column of added) {
    const at = indexOfName(names, column.name);
    const type = at < 0 ? column.type : mergeTypes(known[at].type, column.type, column.name);
    if (type instanceof Clash) return type;
    if (at < 0) merged.push(types.field(column.name, type));
    else merged[at] = types.field(known[at].name, type);
  }
  return merged;
}

function mergeTypes(a: types.DataType, b: types.DataType, name: string): types.DataType | Clash {
  if (b.kind === 'void' || types.sameType(a, b)) return a;
  if (a.kind === 'void') return b;
  if (a.kind === 'struct' && b.kind === 'struct') {
    const fields = mergeFields(a.fields, b.fields);
    return fields instanceof Clash ? fields : types.structType(fields);
  }
  if (a.kind === 'array' && b.kind === 'array') {
    const element = mergeTypes(a.element, b.element, name);
    return element instanceof Clash ? element : types.arrayType(element);
  }
  if (a.kind === 'map' && b.kind === 'map') {
    const key = mergeTypes(a.key, b.key, name);
    const value = mergeTypes(a.value, b.value, name);
    return key instanceof Clash ? key : value instanceof Clash ? value : types.mapType(key, value);
  }
  if ([a.kind, b.kind].sort().join() === 'date,timestamp_ntz') return types.TIMESTAMP_NTZ;
  return (types.isNumeric(a) && types.isNumeric(b) ? widerNumber(a, b) : undefined) ?? new Clash(name, a, b);
}

/**
 * Writers store a column without values under an arbitrary type. So it, or that part of it, is VOID in `type` and merges
 * with anything. `storedType` has what the file says, which counts if no other file has values there.
 */
export type FileColumn = types.Field & Readonly<{ storedType?: types.DataType }>;

function withVoidsFrom(stored: types.DataType | undefined, type: types.DataType): types.DataType {
  if (!stored || type.kind === 'void') return stored ?? type;
  if (type.kind === 'array' && stored.kind === 'array')
    return types.arrayType(withVoidsFrom(stored.element, type.element));
  if (type.kind === 'map' && stored.kind === 'map')
    return types.mapType(type.key, withVoidsFrom(stored.value, type.value));
  if (type.kind !== 'struct' || stored.kind !== 'struct') return type;
  const names = namesOf(stored.fields);
  const storedTypeOf = (name: string) => stored.fields[indexOfName(names, name)]?.type;
  return types.structType(
    type.fields.map((child) => types.field(child.name, withVoidsFrom(storedTypeOf(child.name), child.type))),
  );
}

function mergeSchemas(schemas: readonly (readonly FileColumn[])[], files: readonly FileVersion[]): types.Field[] {
  let merged: types.Field[] = [];
  for (const [i, schema] of schemas.entries()) {
    const next = mergeFields(merged, schema);
    if (next instanceof Clash)
      throw new SqlError(
        'CANNOT_MERGE_SCHEMAS',
        `\`${next.name}\` is ${types.typeSql(next.added)} in ${files[i].path}, but ${types.typeSql(next.known)} in the files before it.`,
      );
    merged = next;
  }
  const names = namesOf(merged);
  for (const { name, storedType } of schemas.flat().filter((column) => column.storedType)) {
    const at = indexOfName(names, name);
    merged[at] = types.field(names[at], withVoidsFrom(storedType, merged[at].type));
  }
  return merged;
}

/** The schema inference of a format whose files each state their columns. */
export const mergingSchemas =
  (schemaOf: (file: FileVersion, options: Options) => Promise<readonly FileColumn[]>): FileFormat['inferSchema'] =>
  async (files, options) => {
    const consulted = (flagOption(options, 'mergeSchema') ?? !isLikeSpark(options)) ? files : files.slice(0, 1);
    return { columns: mergeSchemas(await mapOverlapping(consulted, (file) => schemaOf(file, options)), files) };
  };

export function canRead(stored: types.DataType, wanted: types.DataType): boolean {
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
export function positionsOf(
  file: FileVersion,
  stored: readonly types.Field[],
  schema: readonly types.Field[],
): number[] {
  const names = namesOf(stored);
  return schema.map(({ name }) => {
    const at = indexOfName(names, name);
    if (at < 0 || names.indexOf(names[at], at + 1) < 0) return at;
    throw new SqlError('COLUMN_ALREADY_EXISTS', `${file.path} has more than one column called \`${name}\`.`);
  });
}

export const typeMismatch = (file: FileVersion, stored: types.DataType, wanted: types.Field) =>
  new SqlError(
    'FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH',
    `In ${file.path}, \`${wanted.name}\` is ${types.typeSql(stored)}, not ${types.typeSql(wanted.type)}.`,
  );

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
  // A wider integer or floating type has the same numbers, in the same lanes.
  const isSameFamily = [types.isIntegral, types.isFloating].some((isKind) => isKind(stored) && isKind(wanted));
  if (isSameFamily && isLosslessCast(stored, wanted)) return vector;
  const read = readerOf(vector, stored);
  const convert = converterOf(stored, wanted, timeZone('UTC'));
  const values = Array.from({ length: vector.length }, (_, row) => {
    const value = read(row);
    if (typeof value === 'bigint' && wanted.kind === 'double' && BigInt(Number(value)) !== value)
      throw new Error(`the BIGINT ${value} would lose digits as the DOUBLE that the table holds`);
    return value === null ? null : convert(value);
  });
  return vectorOf(values, wanted);
}

/** Gives a file's column the table's type, which `canRead` has accepted. */
export function conform(vector: Vector, stored: types.DataType, wanted: types.DataType): Vector {
  if (types.sameType(stored, wanted)) return vector;
  if (stored.kind === 'void') return nullVector(wanted, vector.length);
  return vector.form === 'indexed'
    ? indexedVector(conformFlat(vector.base, stored, wanted), vector.rows)
    : conformFlat(vector, stored, wanted);
}
