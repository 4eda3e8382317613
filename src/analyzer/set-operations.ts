// UNION, INTERSECT and EXCEPT.
import { SqlError, unsupported } from '../core/errors.js';
import { type DataType, typeSql } from '../core/types.js';
import { commonType } from '../functions/coercion.js';
import { call } from '../logical/build.js';
import { newColumn } from '../logical/expression.js';
import { distinct, join, outputOf, type Plan } from '../logical/plan.js';
import type { SetQuery } from '../logical/syntax.js';
import { type Context, type Relation, scopeOf, visibleColumns } from './context.js';
import { castColumns } from './output.js';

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
    const common = commonType(types);
    if (!common)
      throw new SqlError(
        'INCOMPATIBLE_COLUMN_TYPE',
        `Column ${i + 1} of ${operator} has types that do not go together: ${[...new Set(types.map(typeSql))].join(', ')}.`,
      );
    return common;
  });
}

export function unionOf(inputs: readonly Plan[]): Plan {
  const output = outputOf(inputs[0]).map((column, i) =>
    newColumn({ ...column, nullable: inputs.some((input) => outputOf(input)[i].nullable) }),
  );
  return { kind: 'Union', inputs, output };
}

function combine({ operator, all }: SetQuery, inputs: readonly Plan[]): Plan {
  if (operator === 'union') return all ? unionOf(inputs) : distinct(unionOf(inputs));
  if (all) throw unsupported(`${operator.toUpperCase()} ALL`);
  const [left, right] = inputs;
  const conditions = outputOf(left).map((column, i) => call('<=>', column, outputOf(right)[i]));
  return distinct(join(operator === 'intersect' ? 'semi' : 'anti', left, right, conditions));
}

export function analyzeSetOperation(query: SetQuery, context: Context): Relation {
  const operands = query.operands.map((operand) => context.analyzeQuery(operand, context));
  const types = commonTypes(operands, query.operator.toUpperCase());
  const plan = combine(
    query,
    operands.map((operand) => castColumns(operand, types, context)),
  );
  return { plan, columns: scopeOf(outputOf(plan)) };
}
