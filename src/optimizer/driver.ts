// Runs named batches of named rules. A rule is a pure function that returns its argument when it has nothing to do.
// The walks, the cap on rounds and the reporting of changes are all here.

import { channel } from 'node:diagnostics_channel';
import { foldUp, nodesOf, transformDown, transformUp, withInputs } from '../core/tree.js';
import type { Expr } from '../logical/expression.js';
import { mapExpressions, type Plan } from '../logical/plan.js';

/** Rules by name, in the order in which each node meets them. */
type Rules<T> = Readonly<Record<string, (node: T) => T>>;

/** Maps each subtree that a batch has looked at and left alone to itself, so that later rounds can skip it. */
type Settled = ReadonlyMap<Plan, Plan>;

/** One walk over a plan. */
type Pass = Readonly<{ ruleNames: readonly string[]; run(root: Plan, settled: Settled): Plan }>;

export type RuleBatch = Readonly<{
  name: string;
  passes: readonly Pass[];
  /** Its passes run again until the plan stays as it is. */
  repeats?: true;
  /** It runs even when `hearth.optimizer.enabled` is off. */
  isRequired?: true;
}>;

/** Every plan on the way is right, so it is safe to stop early. */
const MAX_ROUNDS = 8;

/** Carries `{ rule, before, after }` for each change. Tests listen, to check plans and to see which rules fire. */
const changes = channel('hearth:optimizer');

function inSequence<T>(rules: Rules<T>): (node: T) => T {
  const entries = Object.entries(rules).map(([name, apply]) => ({ name, apply }));
  return (original) => {
    let node = original;
    for (const { name, apply } of entries) {
      const after = apply(node);
      if (after !== node && changes.hasSubscribers) changes.publish({ rule: name, before: node, after });
      node = after;
    }
    return node;
  };
}

function upward(root: Plan, settled: Settled, rule: (plan: Plan) => Plan): Plan {
  return foldUp<Plan, Plan>(root, (plan, inputs) => rule(withInputs(plan, inputs)), new Map(settled));
}

/** Gives the rules each node after its inputs. */
export function bottomUp(rules: Rules<Plan>): Pass {
  const apply = inSequence(rules);
  return { ruleNames: Object.keys(rules), run: (root, settled) => upward(root, settled, apply) };
}

/** Gives the rules each node before its inputs. */
export function topDown(rules: Rules<Plan>): Pass {
  const apply = inSequence(rules);
  return {
    ruleNames: Object.keys(rules),
    run: (root, settled) =>
      transformDown(
        root,
        (plan) => (settled.has(plan) ? plan : apply(plan)),
        (_, original) => settled.has(original),
      ),
  };
}

/** Gives the rules only the root. It is for rules that carry knowledge from one node to another. */
export const onWholePlan = (rules: Rules<Plan>): Pass => ({ ruleNames: Object.keys(rules), run: inSequence(rules) });

/** Gives the rules each node of each expression after its inputs. */
export function onExpressions(rules: Rules<Expr>): Pass {
  const apply = inSequence(rules);
  // Most expressions outlive the plan node that holds them, so those with nothing to do are remembered.
  const unchanged = new WeakSet<Expr>();
  const rewrite = (expr: Expr) => {
    if (expr.inputs.length === 0 && expr.kind !== 'Call') return expr;
    if (unchanged.has(expr)) return expr;
    const result = transformUp(expr, apply);
    if (result === expr) unchanged.add(expr);
    return result;
  };
  return {
    ruleNames: Object.keys(rules),
    run: (root, settled) => upward(root, settled, (plan) => mapExpressions(plan, rewrite)),
  };
}

function runBatch({ passes, repeats }: RuleBatch, root: Plan, settled: Map<Plan, Plan>): Plan {
  let plan = root;
  for (let round = 0; round < MAX_ROUNDS && !settled.has(plan); round++) {
    const before = plan;
    for (const pass of passes) plan = pass.run(plan, settled);
    // The round replaced each node that it changed, so those that are met again have nothing left to do.
    // A batch that does not repeat is done with its result as it is.
    for (const node of repeats ? nodesOf(before) : [plan]) settled.set(node, node);
  }
  return plan;
}

/** A batch that is listed again looks only at what has changed since. */
export function runBatches(batches: readonly RuleBatch[], root: Plan): Plan {
  const settledByBatch = new Map(batches.map((batch) => [batch, new Map<Plan, Plan>()]));
  return batches.reduce((plan, batch) => runBatch(batch, plan, settledByBatch.get(batch)!), root);
}
