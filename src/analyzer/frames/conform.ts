// `df.to(schema)`: columns and fields by name, in the schema's order and with its types.

import { SqlError, unsupported } from '../../core/errors.js';
import { sameName } from '../../core/names.js';
import type { Field } from '../../core/types.js';
import { containsType, INT, STRING, sameType, typeSql } from '../../core/types.js';
import { canStore } from '../../functions/cast/rules.js';
import type { Builder } from '../../functions/definition.js';
import { builderFor, call } from '../../logical/build.js';
import type { Expr } from '../../logical/expression.js';
import { literal } from '../../logical/expression.js';
import type { Context, Relation } from '../context.js';
import { visibleColumns, zoneOf } from '../context.js';
import { unresolvedColumn } from '../scope.js';
import { projected } from './columns.js';

type Build = Builder<Expr>;
type Source = Readonly<{ name: string; expr: Expr }>;

function conformed(value: Expr, { name, type, nullable }: Field, build: Build): Expr {
  if (value.nullable && !nullable)
    throw new SqlError('NULLABLE_COLUMN_OR_FIELD', `\`${name}\` may be NULL, which the schema does not allow.`);
  if (value.type.kind === 'struct' && type.kind === 'struct') {
    const own = value.type.fields.map((child, i) => ({
      name: child.name,
      expr: { ...call('$field', value, literal(i, INT)), nullable: child.nullable },
    }));
    const fields = matched(own, type.fields, build).flatMap((item) => [literal(item.name, STRING), item.expr]);
    const struct = build.apply('named_struct', fields);
    return value.nullable ? call('if', call('isnull', value), literal(null, struct.type), struct) : struct;
  }
  const holdsStructs = containsType(type, ({ kind }) => kind === 'struct');
  // A cast would pair the fields by position.
  if (holdsStructs && !sameType(value.type, type))
    throw unsupported(`Changing the structs inside the array or map \`${name}\` with to()`);
  if (canStore(value.type, type)) return build.cast(value, type);
  throw new SqlError(
    'INVALID_COLUMN_OR_FIELD_DATA_TYPE',
    `\`${name}\` is ${typeSql(value.type)}, which cannot become ${typeSql(type)}.`,
  );
}

function matched(sources: readonly Source[], fields: readonly Field[], build: Build) {
  return fields.map((wanted) => {
    const { name, metadata } = wanted;
    const found = sources.filter((source) => sameName(source.name, name));
    if (found.length > 1) throw new SqlError('AMBIGUOUS_REFERENCE', `More than one column is called \`${name}\`.`);
    if (found.length === 0 && !wanted.nullable)
      throw unresolvedColumn(
        [name],
        sources.map((source) => ({ name: source.name, qualifier: [] })),
      );
    const expr = found.length === 0 ? literal(null, wanted.type) : conformed(found[0].expr, wanted, build);
    return { name, expr, metadata };
  });
}

export function conform(input: Relation, schema: readonly Field[], context: Context): Relation {
  const sources = visibleColumns(input).map(({ name, column }) => ({ name, expr: column }));
  return projected(input, matched(sources, schema, builderFor(zoneOf(context))));
}
