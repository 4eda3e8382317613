// What rules need to know to compute an aggregate in parts.
import { nodesOf, replaceNodes } from '../core/tree.js';
import { isFloating, isIntegral } from '../core/types.js';
import { aggregateFunction } from '../functions/registry.js';
import { apply, builderFor } from './build.js';
import { isFoldable } from './evaluate.js';
import type { AggregateCall, Expr } from './expression.js';
import { argumentsOf } from './expression.js';

/** Whether the results for parts of a group can be merged, given the parts in the order of their rows. */
export const rollsUp = ({ name, distinct }: AggregateCall) => !distinct && aggregateFunction(name).rollup !== undefined;

/** Whether they can be merged however the rows were shared out among the parts. */
export const rollsUpInAnyOrder = (aggregate: AggregateCall) =>
  rollsUp(aggregate) && !aggregateFunction(aggregate.name).dependsOnOrder;

/** Whether repeating a row changes nothing. */
export const ignoresDuplicates = ({ name, distinct }: AggregateCall) =>
  distinct || aggregateFunction(name).ignoresDuplicates === true;

/** The aggregate that gives the result of `aggregate` from `partial`, which has its results for parts of the group. */
export function rollupOf(aggregate: AggregateCall, partial: Expr): AggregateCall {
  const { name, overloads } = aggregateFunction(aggregateFunction(aggregate.name).rollup!);
  return apply(name, [partial, ...argumentsOf(aggregate).slice(1, overloads[0].params.length)]) as AggregateCall;
}

export const aggregatesIn = (expr: Expr) => nodesOf(expr).filter((node) => node.kind === 'Aggregate');

/** The same result as an expression of simpler aggregates, if it has one. That may repeat the arguments. */
export function decomposed(aggregate: AggregateCall): Expr | undefined {
  const { name, overload, zone, type, distinct, filtered, inputs } = aggregate;
  const args = argumentsOf(aggregate);
  const whole = aggregateFunction(name).overloads[overload].decompose?.(
    args,
    builderFor(() => zone),
    type,
  );
  if (!whole) return undefined;
  // A part that gets a function of the arguments could find rows equal that are distinct.
  const keepsArguments = (part: AggregateCall) => args.every((arg) => isFoldable(arg) || part.inputs.includes(arg));
  if (distinct && !aggregatesIn(whole).every(keepsArguments)) return undefined;
  return replaceNodes(whole, (node) => {
    if (node.kind !== 'Aggregate') return undefined;
    const part = { ...node, distinct, filtered, inputs: filtered ? [...node.inputs, inputs.at(-1)!] : node.inputs };
    return decomposed(part) ?? part;
  });
}

/** A sum has ten more digits than its argument, up to 38. */
const MAX_SAFE_SUM_PRECISION = 28;

/** Whether the total of fewer than four billion rows can overflow. */
export function mayOverflow({ name, inputs: [{ type }] }: AggregateCall): boolean {
  if (name !== 'sum' && name !== '$merge_sums') return false;
  if (type.kind === 'decimal') return type.precision > MAX_SAFE_SUM_PRECISION;
  return !isFloating(type) && !(isIntegral(type) && type.kind !== 'bigint');
}
