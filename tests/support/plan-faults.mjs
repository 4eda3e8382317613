// What must hold of a plan, or of an expression, after any rule of the optimizer has changed it.
import { sameType, typeSql } from '../../src/core/types.ts';
import { columnsIn } from '../../src/logical/expression.ts';
import { expressionsOf, outputOf } from '../../src/logical/plan.ts';
import { subqueriesOf } from '../../src/logical/walk.ts';

/** The nodes that are known to be sound, with all below them. Most of a plan is the same before and after a rule. */
const checked = new WeakSet();

function* readingFaults(place, exprs, available) {
  const types = new Map(available.map(({ id, type }) => [id, type]));
  for (const { id, name, type } of columnsIn(exprs)) {
    if (!types.has(id)) yield `${place} reads ${name}#${id}, which it is not given`;
    else if (!sameType(type, types.get(id)))
      yield `${place} reads ${name}#${id} as ${typeSql(type)}, but it is ${typeSql(types.get(id))}`;
  }
}

const haveSameTypes = (a, b) => a.length === b.length && a.every(({ type }, i) => sameType(type, b[i].type));
const repeatsAnId = (columns) => new Set(columns.map(({ id }) => id)).size < columns.length;

function* nodeFaults(plan) {
  const output = outputOf(plan);
  const given = plan.inputs.flatMap(outputOf);
  yield* readingFaults(plan.kind, expressionsOf(plan), plan.kind === 'LateralJoin' ? output : given);
  if (repeatsAnId(output) || repeatsAnId(given)) yield `${plan.kind} has one column id twice`;
  for (const { column, expr } of [...(plan.items ?? []), ...(plan.groups ?? []), ...(plan.aggregates ?? [])])
    if (!sameType(column.type, expr.type)) yield `${plan.kind} puts ${typeSql(expr.type)} into ${column.name}`;
  if (plan.condition && plan.condition.type.kind !== 'boolean') yield `the condition of ${plan.kind} is no BOOLEAN`;
  if (plan.kind === 'Union' && !plan.inputs.every((input) => haveSameTypes(outputOf(input), output)))
    yield 'the inputs of a Union have other types than its output';
}

function* planFaults(before, after) {
  const ids = (plan) => `${outputOf(plan).map(({ id }) => id)}`;
  if (ids(before) !== ids(after) || !haveSameTypes(outputOf(before), outputOf(after))) yield 'the output has changed';
  const pending = [after];
  for (const plan of pending) {
    if (checked.has(plan)) continue;
    checked.add(plan);
    yield* nodeFaults(plan);
    pending.push(...plan.inputs, ...subqueriesOf(plan).map((subquery) => subquery.plan));
  }
}

function* expressionFaults(before, after) {
  if (!sameType(before.type, after.type)) yield `${typeSql(before.type)} has become ${typeSql(after.type)}`;
  yield* readingFaults('the expression', [after], columnsIn([before]));
}

/** Takes a message of the channel `hearth:optimizer`, and gives a sentence for each thing that the rule broke. */
export function faultsOf({ rule, before, after }) {
  const faults = 'type' in before ? expressionFaults(before, after) : planFaults(before, after);
  return [...faults].map((fault) => `After ${rule}, ${fault}.`);
}
