// UNION, INTERSECT and EXCEPT.

import { SqlError } from '../core/errors.js';
import { type DataType, holdsMaps, sameType, typeSql } from '../core/types.js';
import { commonType } from '../functions/coercion.js';
import { asKey, call } from '../logical/build.js';
import { isPassed, newColumn } from '../logical/expression.js';
import { distinct, join, keepColumns, outputOf, type Plan, project } from '../logical/plan.js';
import type { SetQuery } from '../logical/syntax.js';
import { withRowNumbers } from '../logical/windows.js';
import { type Context, type Relation, visibleColumns } from './context.js';
import { castColumns, namedItems } from './output.js';

function withFieldNamesOf(model: DataType, type: DataType): DataType {
  if (model.kind === 'array' && type.kind === 'array')
    return { ...type, element: withFieldNamesOf(model.element, type.element) };
  if (model.kind !== 'struct' || type.kind !== 'struct' || model.fields.length !== type.fields.length) return type;
  const fields = model.fields.map(({ name, type: inner }, i) => ({
    ...type.fields[i],
    name,
    type: withFieldNamesOf(inner, type.fields[i].type),
  }));
  return { ...type, fields };
}

/** Structs that differ only in the names of their fields take those of the first. */
function sameShapeType(types: readonly DataType[]): DataType | undefined {
  const renamed = types.map((type) => withFieldNamesOf(types[0], type));
  return renamed.every((type) => sameType(type, types[0])) ? commonType(renamed) : undefined;
}

function commonTypes(operands: readonly Relation[], operator: string): DataType[] {
  const typeLists = operands.map((operand) => visibleColumns(operand).map(({ column }) => column.type));
  const odd = typeLists.find((types) => types.length !== typeLists[0].length);
  if (odd)
    throw new SqlError(
      'NUM_COLUMNS_MISMATCH',
      `${operator} needs the same number of columns on each side, but has ${typeLists[0].length} and ${odd.length}.`,
    );
  return typeLists[0].map((_, i) => {
    const types = typeLists.map((list) => list[i]);
    const common = commonType(types) ?? sameShapeType(types);
    if (!common)
      throw new SqlError(
        'INCOMPATIBLE_COLUMN_TYPE',
        `Column ${i + 1} of ${operator} has types that do not go together: ${[...new Set(types.map(typeSql))].join(', ')}.`,
      );
    return common;
  });
}

function unionOf(inputs: readonly Plan[]): Plan {
  const output = outputOf(inputs[0]).map((column, i) =>
    newColumn({ ...column, nullable: inputs.some((input) => outputOf(input)[i].nullable) }),
  );
  return { kind: 'Union', inputs, output };
}

/** The rows with 0.0 for -0.0, as grouping them would give. */
function asKeys(plan: Plan): Plan {
  const items = namedItems(outputOf(plan).map((column) => ({ name: column.name, expr: asKey(column) })));
  return items.every(isPassed) ? plan : project(plan, items);
}

/** Numbers the copies of each row, so that INTERSECT ALL and EXCEPT ALL can pair them. */
const numbered = (plan: Plan) => withRowNumbers(plan, outputOf(plan), [])[0];

function combine({ operator, all }: Pick<SetQuery, 'operator' | 'all'>, inputs: readonly Plan[]): Plan {
  if (operator === 'union' && all) return unionOf(inputs);
  const map = outputOf(inputs[0]).find(({ type }) => holdsMaps(type));
  if (map)
    throw new SqlError(
      'UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE',
      `${operator.toUpperCase()} cannot compare the maps in \`${map.name}\`.`,
    );
  if (operator === 'union') return distinct(unionOf(inputs));
  const left = all ? numbered(asKeys(inputs[0])) : inputs[0];
  const right = all ? numbered(inputs[1]) : inputs[1];
  const conditions = outputOf(left).map((column, i) => call('<=>', column, outputOf(right)[i]));
  const joined = join(operator === 'intersect' ? 'semi' : 'anti', left, right, conditions);
  return all ? keepColumns(joined, outputOf(left).slice(0, -1)) : distinct(joined);
}

export function combineRelations(
  query: Pick<SetQuery, 'operator' | 'all'>,
  operands: readonly Relation[],
  context: Context,
): Relation {
  const types = commonTypes(operands, query.operator.toUpperCase());
  const plan = combine(
    query,
    operands.map((operand) => castColumns(operand, types, context)),
  );
  const first = visibleColumns(operands[0]);
  const qualifierOf = (i: number) => (sameType(first[i].column.type, types[i]) ? first[i].qualifier : []);
  return {
    plan,
    columns: outputOf(plan).map((column, i) => ({
      name: column.name,
      qualifier: qualifierOf(i),
      column,
      isRepeat: first[i].isRepeat,
    })),
  };
}
