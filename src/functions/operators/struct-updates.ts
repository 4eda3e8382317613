// `withField` and `dropFields`, which only DataFrames have. The path to the field is a constant array of names.

import { SqlError } from '../../core/errors.js';
import { sameName } from '../../core/names.js';
import type { DataType, Field, StructType } from '../../core/types.js';
import { field, structType, typeSql } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY, ANY_ARRAY } from '../coercion.js';
import type { Argument, BoundCall } from '../definition.js';
import { defineScalar } from '../definition.js';

/** A struct's new type, and how its values get there. `added` is the value that `withField` sets. */
type Update = Readonly<{ type: StructType; apply(struct: Value, added: Value): Value }>;

function assertStruct(type: DataType): asserts type is StructType {
  if (type.kind !== 'struct')
    throw new SqlError(
      'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
      `Only a struct has fields to set or drop, and this is ${typeSql(type)}.`,
    );
}

function updateOf(type: DataType, [name, ...rest]: readonly string[], added: Argument | undefined): Update {
  assertStruct(type);
  const matches = type.fields.map((child) => sameName(child.name, name));
  const mapping = (fields: readonly Field[], change: (values: Value[], value: Value) => Value): Update => ({
    type: structType(fields),
    apply: (struct, value) => (struct === null ? null : change(struct as Value[], value)),
  });
  if (rest.length > 0) {
    const position = matches.indexOf(true);
    if (position < 0) throw new SqlError('FIELD_NOT_FOUND', `The struct has no field \`${name}\`.`);
    if (matches.lastIndexOf(true) > position)
      throw new SqlError('AMBIGUOUS_REFERENCE_TO_FIELDS', `The struct has more than one field \`${name}\`.`);
    const inner = updateOf(type.fields[position].type, rest, added);
    const fields = type.fields.with(position, { ...type.fields[position], type: inner.type });
    return mapping(fields, (values, value) => values.with(position, inner.apply(values[position], value)));
  }
  if (!added) {
    if (!matches.includes(false))
      throw new SqlError('DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS', 'A struct must keep at least one field.');
    const kept = <T>(items: readonly T[]) => items.filter((_, i) => !matches[i]);
    return mapping(kept(type.fields), kept);
  }
  const set = <T>(items: readonly T[], item: T) =>
    matches.includes(true) ? items.map((old, i) => (matches[i] ? item : old)) : [...items, item];
  return mapping(set(type.fields, field(name, added.type, added.nullable)), set);
}

const updateFor = ([struct, path, added]: readonly Argument[]) =>
  updateOf(struct.type, path.constant as string[], added);

const UPDATING = {
  returns: (args: readonly Argument[]) => updateFor(args).type,
  nullable: ([struct]: readonly Argument[]) => struct.nullable,
  neverFails: true,
  seesNulls: true,
  bind({ args }: BoundCall) {
    const { apply } = updateFor(args);
    return (struct: Value, _path: Value, added: Value) => apply(struct, added);
  },
} as const;

export const withField = defineScalar({
  name: '$with_field',
  params: [ANY, ANY_ARRAY, ANY],
  display: ([struct, , value]) => `update_fields(${struct}, WithField(${value}))`,
  ...UPDATING,
});

export const withoutField = defineScalar({
  name: '$without_field',
  params: [ANY, ANY_ARRAY],
  display: ([struct]) => `update_fields(${struct}, dropfield())`,
  ...UPDATING,
});
