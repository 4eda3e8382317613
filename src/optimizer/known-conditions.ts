// What the filters and joins in a plan have established about one of its columns.

import { containsType, isFloating, isOrderable } from '../core/types.js';
import { call } from '../logical/build.js';
import { uniqueExpressions } from '../logical/canonical.js';
import {
  allOf,
  anyOf,
  type Column,
  columnsIn,
  conjunctsOf,
  contains,
  definitionsOf,
  type Expr,
  isCall,
  substitute,
} from '../logical/expression.js';
import { outputOf, type Plan } from '../logical/plan.js';
import { isDeterministic } from '../logical/properties.js';
import { existenceTestOf, givesRowsOf } from './conditions-below.js';

type Source = Readonly<{ plan: Plan; column: Column }>;

const gives = (plan: Plan, { id }: Column) => outputOf(plan).some((column) => column.id === id);

/** The columns that the condition of an inner join equates with `column`. */
function equalColumns(condition: Expr, column: Column): Column[] {
  if (containsType(column.type, isFloating)) return [];
  const isOwn = (operand: Expr) => operand.kind === 'Column' && operand.id === column.id;
  return conjunctsOf(condition)
    .filter((test) => isCall(test, '=') && test.inputs.some(isOwn))
    .flatMap((test) => test.inputs.filter((operand) => operand.kind === 'Column'));
}

/** Adds to `found` what the node itself establishes, and gives the places below it from which the values come. */
function visit({ plan, column }: Source, found: Expr[]): Source[] {
  const note = (condition: Expr) => {
    const isAbout = (test: Expr) => `${columnsIn([test]).map(({ id }) => id)}` === `${column.id}`;
    found.push(...conjunctsOf(condition).filter((test) => isAbout(test) && isDeterministic(test)));
  };
  const inInputs = (columns: readonly Column[]) =>
    plan.inputs.flatMap((input) =>
      columns.filter((own) => gives(input, own)).map((own) => ({ plan: input, column: own })),
    );
  switch (plan.kind) {
    case 'Project':
    case 'Aggregate': {
      const expr = definitionsOf(plan.kind === 'Project' ? plan.items : plan.groups).get(column.id);
      // Grouping turns -0.0 into 0.0.
      if (plan.kind === 'Aggregate' && containsType(column.type, isFloating)) return [];
      if (expr?.kind === 'Literal' && isOrderable(expr.type)) found.push(call('<=>', column, expr));
      return expr?.kind === 'Column' ? inInputs([expr]) : [];
    }
    case 'Filter':
      note(plan.condition);
      return inInputs([column]);
    case 'Join': {
      existenceTestOf(plan).forEach(note);
      if (plan.joinType !== 'inner' && plan.joinType !== 'semi')
        return inInputs([column]).filter((source) => givesRowsOf(plan.joinType, plan.inputs.indexOf(source.plan)));
      note(plan.condition);
      return inInputs(uniqueExpressions([column, ...equalColumns(plan.condition, column)]));
    }
    case 'Union': {
      const position = plan.output.findIndex(({ id }) => id === column.id);
      const branches = plan.inputs.map((input) => knownConditions(input, outputOf(input)[position], column));
      if (branches.every((branch) => branch.length > 0)) found.push(anyOf(branches.map(allOf)));
      return [];
    }
    case 'InMemoryRelation': {
      const { definition, output, ordinals } = plan;
      const ordinal = ordinals[output.findIndex(({ id }) => id === column.id)];
      const known = definition ? knownConditions(definition, outputOf(definition)[ordinal], column) : [];
      // A subquery there would read the sources again.
      found.push(...known.filter((condition) => !contains(condition, 'Subquery')));
      return [];
    }
    case 'View':
    case 'Sort':
    case 'Limit':
    case 'Repartition':
    case 'Window':
    case 'Expand':
    case 'Generate':
      return inInputs([column]);
    default:
      return [];
  }
}

/** Conditions that `column` meets in every row of `plan`, with `subject` written in its place. */
export function knownConditions(plan: Plan, column: Column, subject: Expr): Expr[] {
  const known: Expr[] = [];
  const sources: Source[] = [{ plan, column }];
  // Where each table is joined to all the others, many paths lead to one column.
  const visited = new Map<Plan, Set<number>>();
  for (const source of sources) {
    const ids = visited.get(source.plan) ?? new Set();
    if (ids.has(source.column.id)) continue;
    visited.set(source.plan, ids.add(source.column.id));
    const found: Expr[] = [];
    sources.push(...visit(source, found));
    known.push(...found.map((condition) => substitute(condition, new Map([[source.column.id, subject]]))));
  }
  return known;
}
