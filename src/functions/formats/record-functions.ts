// What the JSON and CSV functions have in common. Each is a macro that checks its constants, and then calls the scalar
// of its own name with a $ before it, whose last argument is the options.

import { SqlError } from '../../core/errors.js';
import { arrayType, type DataType, field, mapType, STRING, structType, typeSql } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { constantOf } from '../constants.js';
import { type Builder, defineMacro, defineScalar, type Macro } from '../definition.js';
import { ONLY_STRING } from '../parameters.js';
import { RecordOptions } from './record-options.js';

export const OPTIONS = mapType(STRING, STRING);

function optionsArgument<E>(options: E | undefined, { describe, literal }: Builder<E>): E {
  if (options === undefined) return literal([], OPTIONS);
  const { type, constant } = describe(options);
  if (type.kind !== 'map' || constant === undefined)
    throw new SqlError('INVALID_OPTIONS.NON_MAP_FUNCTION', 'Options are a constant map.');
  if (type.key.kind === 'string' && type.value.kind === 'string') return literal(constant, OPTIONS);
  throw new SqlError('INVALID_OPTIONS.NON_STRING_TYPE', 'The keys and values of options are strings.');
}

function allNullable(type: DataType): DataType {
  if (type.kind === 'array') return arrayType(allNullable(type.element));
  if (type.kind === 'map') return mapType(type.key, allNullable(type.value));
  return type.kind === 'struct'
    ? structType(type.fields.map((child) => field(child.name, allNullable(child.type))))
    : type;
}

type Description = Pick<Macro, 'name' | 'doc' | 'examples' | 'display'>;

/** Shows only the first argument in a column's name. */
export const firstOnly = ([value]: readonly string[], name: string) => `${name}(${value})`;

/** `name(value, options)`. */
export const withOptions = (description: Description) =>
  defineMacro({
    arity: [1, 2],
    display: firstOnly,
    ...description,
    expand: ([value, options], build) => build.call(`$${description.name}`, value, optionsArgument(options, build)),
  });

/** `name(text, schema, options)`. The schema is passed on as the type of a NULL. */
export const withSchema = (description: Description) =>
  defineMacro({
    arity: [2, 3],
    display: firstOnly,
    ...description,
    expand([text, schema, options], build, site) {
      const { constant } = build.describe(schema);
      if (typeof constant !== 'string')
        throw new SqlError('INVALID_SCHEMA.NON_STRING_LITERAL', 'The schema must be a constant string.');
      const typed = build.literal(null, allNullable(site!.parseSchema(constant)));
      return build.call(`$${description.name}`, text, typed, optionsArgument(options, build));
    },
  });

/** The scalar behind `schema_of_json` or `schema_of_csv`. */
export const inference = (name: string, infer: (sample: string, options: RecordOptions) => DataType) =>
  defineScalar({
    name,
    params: [ONLY_STRING, OPTIONS],
    returns([sample]) {
      constantOf(sample, 'The sample');
      return STRING;
    },
    nullable: 'never',
    bind:
      ({ zone }) =>
      (sample: string, entries: Value) =>
        typeSql(infer(sample, new RecordOptions(entries, zone))),
  });
