// unionByName, which lines up columns and the fields of structs by their names.

import { SqlError } from '../../core/errors.js';
import { findNamed, repeatedName } from '../../core/names.js';
import { STRING, type StructType, sameType } from '../../core/types.js';
import { apply, call } from '../../logical/build.js';
import { type Expr, literal } from '../../logical/expression.js';
import { type Context, type Relation, visibleColumns } from '../context.js';
import { fieldOf } from '../scope.js';
import { combineRelations } from '../set-operations.js';
import { projected } from './columns.js';

type Member = Readonly<{ name: string; expr: Expr }>;

/** Pairs the members by name, the left's first. Structs are lined up likewise. */
function lineUp(left: readonly Member[], right: readonly Member[], allowsMissing: boolean): [Member, Member][] {
  for (const side of [left, right]) {
    const repeated = repeatedName(side.map(({ name }) => name));
    if (repeated !== undefined)
      throw new SqlError('COLUMN_ALREADY_EXISTS', `More than one column is called \`${repeated}\`.`);
  }
  return [...left, ...right.filter(({ name }) => !findNamed(left, name))].map(({ name, expr }) => {
    const sides = [left, right].map((side) => {
      const found = findNamed(side, name)?.expr ?? (allowsMissing ? literal(null, expr.type) : undefined);
      if (found) return found;
      throw new SqlError(
        side === left ? 'NUM_COLUMNS_MISMATCH' : 'UNRESOLVED_COLUMN.WITH_SUGGESTION',
        `Only one side of unionByName has \`${name}\`. Pass allowMissingColumns to fill the other with NULL.`,
      );
    });
    const [a, b] = sides.every(({ type }) => type.kind === 'struct') ? linedUpStructs(sides, allowsMissing) : sides;
    return [
      { name, expr: a },
      { name, expr: b },
    ];
  });
}

function linedUpStructs(structs: readonly Expr[], allowsMissing: boolean): readonly Expr[] {
  if (sameType(structs[0].type, structs[1].type)) return structs;
  const [left, right] = structs.map((struct) =>
    (struct.type as StructType).fields.map(({ name }) => ({ name, expr: fieldOf(struct, name) })),
  );
  const pairs = lineUp(left, right, allowsMissing);
  return structs.map((struct, side) => {
    const rebuilt = apply(
      'named_struct',
      pairs.flatMap((pair) => [literal(pair[side].name, STRING), pair[side].expr]),
    );
    return call('case', call('isnull', struct), literal(null, rebuilt.type), rebuilt);
  });
}

export function unionByName(inputs: readonly Relation[], allowsMissing: boolean, context: Context): Relation {
  const [left, right] = inputs.map((input) =>
    visibleColumns(input).map(({ name, column }) => ({ name, expr: column })),
  );
  const pairs = lineUp(left, right, allowsMissing);
  const operands = inputs.map((input, side) =>
    projected(
      input,
      pairs.map((pair) => pair[side]),
    ),
  );
  return combineRelations({ operator: 'union', all: true }, operands, context);
}
