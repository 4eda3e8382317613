// Building Window nodes.

import { replaceNodes } from '../core/tree.js';
import { INT } from '../core/types.js';
import { expressionKey } from './canonical.js';
import { computedFirst } from './evaluate-once.js';
import {
  type Column,
  contains,
  type Expr,
  isCall,
  type Named,
  named,
  type SortKey,
  type WindowCall,
  windowParts,
} from './expression.js';
import { mapExpressions, type Plan } from './plan.js';

export const directionOf = ({ ascending, nullsFirst }: SortKey) => ({ ascending, nullsFirst });

function specificationKey(call: WindowCall): string {
  const { partitionBy, orderBy } = windowParts(call);
  const order = orderBy.map(({ expr, ascending, nullsFirst }) => [expressionKey(expr), ascending, nullsFirst]);
  return JSON.stringify([partitionBy.map(expressionKey), order]);
}

/** The bounds of a RANGE are computed from its sort key, which may itself be cast to their type. */
function repeatedKeysOf(call: WindowCall): Expr[] {
  const { orderBy, bounds } = windowParts(call);
  if (bounds.length === 0) return [];
  const [{ expr: key }] = orderBy;
  return [isCall(key, 'cast') ? key.inputs[0] : key];
}

/** Computes the window calls in `exprs` on top of `input`, and gives the expressions in terms of the result. */
export function extractWindows(input: Plan, exprs: readonly Expr[]): [Plan, Expr[]] {
  const calls = new Map<string, Named<WindowCall>>();
  const bySpecification = new Map<string, Named<WindowCall>[]>();
  const columnFor = (node: Expr) => {
    if (node.kind !== 'Window' || node.inputs.some((child) => contains(child, 'Window'))) return undefined;
    const key = expressionKey(node);
    if (!calls.has(key)) {
      const item = named(node, node.name);
      const specification = specificationKey(node);
      calls.set(key, item);
      bySpecification.set(specification, [...(bySpecification.get(specification) ?? []), item]);
    }
    return calls.get(key)!.column;
  };
  const rewritten = exprs.map((expr) => replaceNodes(expr, columnFor));
  if (calls.size === 0) return [input, rewritten];
  const { plan: source, rewrite } = computedFirst(
    input,
    [...calls.values()].flatMap(({ expr }) => repeatedKeysOf(expr)),
  );
  let plan = source;
  for (const items of bySpecification.values())
    plan = mapExpressions({ kind: 'Window', inputs: [plan], items }, rewrite);
  return extractWindows(plan, rewritten);
}

/** Adds a column that numbers the rows of each partition from 1. */
export function withRowNumbers(input: Plan, partitionBy: readonly Expr[], orderBy: readonly SortKey[]): [Plan, Column] {
  const item = named<WindowCall>(
    {
      kind: 'Window',
      name: 'row_number',
      overload: 0,
      type: INT,
      nullable: false,
      ignoreNulls: false,
      inputs: [...partitionBy, ...orderBy.map(({ expr }) => expr)],
      argumentCount: 0,
      partitionCount: partitionBy.length,
      order: orderBy.map(directionOf),
      frame: { unit: 'rows', start: Number.NEGATIVE_INFINITY, end: 0 },
    },
    'row_number',
  );
  return [{ kind: 'Window', inputs: [input], items: [item] }, item.column];
}
