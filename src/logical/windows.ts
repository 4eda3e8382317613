// Building Window nodes.
import { replaceNodes } from '../core/tree.js';
import { INT } from '../core/types.js';
import { expressionKey } from './canonical.js';
import {
  type Column,
  contains,
  type Expr,
  type Named,
  named,
  type SortKey,
  type WindowCall,
  windowParts,
} from './expression.js';
import type { Plan } from './plan.js';

export const directionOf = ({ ascending, nullsFirst }: SortKey) => ({ ascending, nullsFirst });

function specificationKey(call: WindowCall): string {
  const { partitionBy, orderBy } = windowParts(call);
  const order = orderBy.map(({ expr, ascending, nullsFirst }) => [expressionKey(expr), ascending, nullsFirst]);
  return JSON.stringify([partitionBy.map(expressionKey), order]);
}

/** Computes the window calls in `exprs` on top of `input`, and gives the expressions in terms of the result. */
export function extractWindows(input: Plan, exprs: readonly Expr[]): [Plan, Expr[]] {
  const calls = new Map<string, Named<WindowCall>>();
  const bySpecification = new Map<string, Named<WindowCall>[]>();
  const columnFor = (node: Expr) => {
    if (node.kind !== 'Window' || node.inputs.some((child) => contains(child, 'Window'))) return undefined;
    const key = expressionKey(node);
    if (!calls.has(key)) {
      const [item, specification] = [named(node, node.name), specificationKey(node)];
      calls.set(key, item);
      bySpecification.set(specification, [...(bySpecification.get(specification) ?? []), item]);
    }
    return calls.get(key)!.column;
  };
  const rewritten = exprs.map((expr) => replaceNodes(expr, columnFor));
  if (calls.size === 0) return [input, rewritten];
  const plan = [...bySpecification.values()].reduce<Plan>(
    (below, items) => ({ kind: 'Window', inputs: [below], items }),
    input,
  );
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
