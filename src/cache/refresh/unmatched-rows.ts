// Joins that ask which rows of a small table have a match in a large one. A new row of the large table can take a
// row out of their result, so they are not row-wise. But all that they need of it are its distinct keys, which are.

import { conjunctsOf, idsOf, literal, named } from '../../logical/expression.js';
import { exchange } from '../../physical/basic-nodes.js';
import {
  buildInputOf,
  buildKeysOf,
  type HashJoin,
  type PhysicalPlan,
  probeInputOf,
  probeKeysOf,
} from '../../physical/plan.js';

/** Gives a scan of the part that keeps the result of a final aggregate, if that can follow changes. */
type Keep = (final: PhysicalPlan) => PhysicalPlan | undefined;

/** The rows of the build side that have a match, or those that have none. */
function buildRowsBy(joinType: 'semi' | 'anti', join: HashJoin, keep: Keep): HashJoin | undefined {
  if (join.keys.length === 0 || conjunctsOf(join.condition).length > 0) return undefined;
  const items = probeKeysOf(join).map((key) => named(key, 'key'));
  const output = items.map(({ column }) => column);
  const distinct = (input: PhysicalPlan, isPartial: boolean): PhysicalPlan => ({
    kind: 'HashAggregate',
    inputs: [input],
    output,
    isPartial,
    groups: output,
    aggregates: [],
  });
  const partial = distinct({ kind: 'Project', inputs: [probeInputOf(join)], output, items }, true);
  const probedKeys = keep(distinct(exchange(partial, output), false));
  if (!probedKeys) return undefined;
  const keys = buildKeysOf(join).map((left, i) => ({ left, right: output[i], nullSafe: join.keys[i].nullSafe }));
  const rows = buildInputOf(join);
  const { condition } = join;
  return {
    kind: 'HashJoin',
    inputs: [rows, probedKeys],
    output: rows.output,
    joinType,
    buildSide: 'left',
    keys,
    condition,
  };
}

/** Before: customers SEMI JOIN orders. After: customers SEMI JOIN the distinct customers of the orders. */
export function overDistinctKeys(join: HashJoin, keep: Keep): PhysicalPlan | undefined {
  if (join.buildSide !== 'left' || (join.joinType !== 'semi' && join.joinType !== 'anti')) return undefined;
  const rows = buildRowsBy(join.joinType, join, keep);
  return rows && { ...rows, output: join.output };
}

/** Before: customers LEFT JOIN orders. After: their inner join, and then the customers without an order. */
export function splitOuterJoin(join: HashJoin, keep: Keep): PhysicalPlan | undefined {
  const unmatched = join.joinType === join.buildSide ? buildRowsBy('anti', join, keep) : undefined;
  if (!unmatched) return undefined;
  const { output } = join;
  const keptIds = idsOf(unmatched.output);
  const items = output.map((column) => ({
    column,
    expr: keptIds.has(column.id) ? column : literal(null, column.type),
  }));
  const padded: PhysicalPlan = { kind: 'Project', inputs: [unmatched], output, items };
  return { kind: 'Union', inputs: [{ ...join, joinType: 'inner' }, padded], output };
}
