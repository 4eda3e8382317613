// What rules must know of an expression before they move, copy or drop it.

import { foldUp, someNode } from '../core/tree.js';
import { scalarFunction } from '../functions/registry.js';
import { describe, overloadOf } from './evaluate.js';
import type { Call, Expr } from './expression.js';
import { expressionsOf, type Plan } from './plan.js';
import { allPlansOf } from './walk.js';

export const isDeterministic = (expr: Expr): boolean =>
  !someNode(
    expr,
    (node) =>
      (node.kind === 'Call' && scalarFunction(node.name).nondeterministic !== undefined) ||
      (node.kind === 'Subquery' && !isDeterministicPlan(node.plan)),
  );

export const isDeterministicPlan = (root: Plan): boolean =>
  !someNode(root, (plan) => !expressionsOf(plan).every(isDeterministic));

/** Whether it holds the present instant or a fresh seed. Takes an analyzed expression, since folding hides those. */
export const holdsVolatileValue = (expr: Expr) =>
  someNode(expr, (node) => node.kind === 'Literal' && node.isVolatile === true);

const isSeedless = (expr: Expr) => expr.kind === 'Call' && scalarFunction(expr.name).nondeterministic === 'seedless';

/** Whether running the plan twice gives the same rows, as it does with `rand()`, whose seed is part of the plan. */
export const isReproducible = (root: Plan): boolean =>
  !allPlansOf(root).some((plan) => expressionsOf(plan).some((expr) => someNode(expr, isSeedless)));

function callCanFail(call: Call): boolean {
  const { neverFails } = overloadOf(call);
  return !(typeof neverFails === 'function'
    ? neverFails({ args: call.inputs.map(describe), type: call.type })
    : neverFails);
}

/** Code that can fail must never run on a row that a guard would have kept from it. */
export const canFail = (expr: Expr) =>
  someNode(
    expr,
    (node) =>
      (node.kind === 'Call' && callCanFail(node)) ||
      (node.kind === 'Subquery' && node.mode === 'scalar' && node.inputs.length > 0),
  );

const knownFailing = new WeakMap<Plan, boolean>();

/** Whether an expression of any node of the plan can fail. */
export const holdsFailingCode = (root: Plan): boolean =>
  foldUp<Plan, boolean>(
    root,
    (plan, inputs) => inputs.includes(true) || expressionsOf(plan).some(canFail),
    knownFailing,
  );

export const isCostly = (expr: Expr) =>
  someNode(expr, (node) => node.kind === 'Call' && scalarFunction(node.name).costly === true);

/** Whether a NULL argument always makes the call NULL. */
export function propagatesNull(call: Call): boolean {
  const { seesNulls, bindLazy } = overloadOf(call);
  return !seesNulls && !bindLazy;
}

function isNullWhenNull(expr: Expr, ids: ReadonlySet<number>): boolean {
  if (expr.kind !== 'Call') return expr.kind === 'Column' && ids.has(expr.id);
  if (expr.name === 'in') return expr.inputs.length > 1 && isNullWhenNull(expr.inputs[0], ids);
  return propagatesNull(expr) && expr.inputs.some((input) => isNullWhenNull(input, ids));
}

/** Whether `condition` cannot be true when all of the given columns are NULL. */
export function rejectsNulls(condition: Expr, ids: ReadonlySet<number>): boolean {
  if (condition.kind === 'Call' && condition.name === 'and')
    return condition.inputs.some((input) => rejectsNulls(input, ids));
  if (condition.kind === 'Call' && condition.name === 'or')
    return condition.inputs.every((input) => rejectsNulls(input, ids));
  return isNullWhenNull(
    condition.kind === 'Call' && condition.name === 'isnotnull' ? condition.inputs[0] : condition,
    ids,
  );
}
