// Puts InMemoryRelation in place of what the cache can answer, from the top down: a subtree that equals a cached plan,
// and otherwise a block that one contains. Of several candidates the cheapest wins.

import { nodesOf, someNode, transformDown } from '../../core/tree.js';
import { aggregateFunction } from '../../functions/registry.js';
import { planKey } from '../../logical/canonical.js';
import { cachedScan, expressionsOf, outputOf, type Plan } from '../../logical/plan.js';
import { isDeterministic, isDeterministicPlan } from '../../logical/properties.js';
import type { CachedRelation } from '../../logical/table.js';
import { mapSubqueries } from '../../logical/walk.js';
import { estimateOf } from '../estimates.js';
import { type Block, blockOf, withoutSorts } from './block.js';
import { type Answer, answerFromGroups, answerFromRows, type Wanted } from './containment.js';
import { Miss } from './miss.js';
import { type Needs, rewriteByNeed, withoutUnneeded } from './needs.js';

/** A cache entry all of whose sources the query reads. */
export interface Candidate {
  /** Normalized. */
  readonly plan: Plan;
  /** What reading it would cost, in rows read from memory, with the filling of what is missing. */
  cost(): number;
  /** Called only for the candidates that are used. */
  relation(): CachedRelation;
  noteMiss(miss: Miss): void;
}

/** A row from a file costs about this many from memory. */
const SOURCE_COST = 5;

/** The cost of computing a plan from its sources. */
export const computeCost = (root: Plan) =>
  nodesOf(root).reduce(
    (sum, plan) => sum + (plan.inputs.length === 0 ? estimateOf(plan).rowCount * SOURCE_COST : 0),
    0,
  );

/** A whole table: the exact match of its scan finds it, at no cost in planning. */
function isWholeTable(plan: Plan): boolean {
  const [leaf] = blockOf(plan).leaves;
  return leaf.inputs.length === 0 && planKey(leaf) === planKey(plan);
}

const isSorted = (plan: Plan): boolean =>
  plan.kind === 'Sort' || ((plan.kind === 'Project' || plan.kind === 'View') && isSorted(plan.inputs[0]));

/** Whether reading the same rows in another order could change which rows or values come out. */
const dependsOnOrder = (root: Plan) =>
  !isDeterministicPlan(root) ||
  someNode(
    root,
    (plan) =>
      (plan.kind === 'Limit' && !isSorted(plan.inputs[0])) ||
      (plan.kind === 'Aggregate' &&
        plan.aggregates.some(({ expr }) => expr.name !== 'count' && !aggregateFunction(expr.name).rollup)),
  );

class Matcher {
  readonly #byKey = new Map<string, Candidate>();
  readonly #containing: readonly Candidate[];
  #keepsOrder: boolean | undefined;

  constructor(
    private readonly root: Plan,
    candidates: readonly Candidate[],
  ) {
    for (const candidate of candidates) {
      const rival = this.#byKey.get(planKey(candidate.plan));
      if (!rival || candidate.cost() < rival.cost()) this.#byKey.set(planKey(candidate.plan), candidate);
    }
    this.#containing = candidates.filter(({ plan }) => !isWholeTable(plan));
  }

  match(root: Plan, needs = outputOf(root)): Plan {
    const tried = new Set<Plan>();
    const matched = rewriteByNeed(root, needs, (plan, isNeeded) => {
      const equal = this.#byKey.get(planKey(plan));
      if (equal) return cachedScan(equal.relation(), outputOf(plan));
      return this.#containing.length === 0 || tried.has(plan) ? undefined : this.#contained(plan, isNeeded, tried);
    });
    return mapSubqueries(matched, (plan, { mode }) => this.match(plan, mode === 'exists' ? [] : undefined));
  }

  #leafCost = (leaf: Plan) => this.#byKey.get(planKey(leaf))?.cost() ?? computeCost(leaf);

  #formsOf({ plan }: Candidate): Block[] {
    const [block, unsorted] = [blockOf(plan), withoutSorts(blockOf(plan))];
    return unsorted === block || (this.#keepsOrder ??= dependsOnOrder(this.root)) ? [block] : [block, unsorted];
  }

  #contained(plan: Plan, isNeeded: Needs, tried: Set<Plan>): Plan | undefined {
    const own = blockOf(plan);
    const asks: [Block, Wanted][] = [[own, outputOf(plan).filter(isNeeded)]];
    const trimmed = withoutUnneeded(plan, isNeeded);
    if (trimmed.kind === 'Aggregate' && expressionsOf(trimmed).every(isDeterministic))
      asks.push([blockOf(plan.inputs[0]), trimmed]);

    let best: { answer: Answer; candidate: Candidate; cost: number } | undefined;
    for (const [query, wanted] of asks) {
      // Joining cached tables again is work too, but less than filling an entry.
      const costWithout = query.leaves.reduce((sum, leaf) => sum + this.#leafCost(leaf), 0) * 2;
      const hasAlternative = query.leaves.every((leaf) => this.#byKey.has(planKey(leaf)));
      for (const candidate of this.#containing) {
        for (const block of this.#formsOf(candidate)) {
          const cached = { block, output: outputOf(candidate.plan) };
          for (const outcome of [
            answerFromRows(cached, query, wanted),
            ...('kind' in wanted ? [answerFromGroups(cached, query, wanted)] : []),
          ]) {
            if (outcome instanceof Miss) candidate.noteMiss(outcome);
            else {
              const cost =
                candidate.cost() + outcome.otherLeaves.reduce((sum, leaf) => sum + this.#leafCost(leaf) * 2, 0);
              candidate.noteMiss(new Miss(5, () => 'It could answer the query, but another cache is cheaper.'));
              if ((!best || cost < best.cost) && !(hasAlternative && cost > costWithout))
                best = { answer: outcome, candidate, cost };
            }
          }
        }
      }
    }
    // What fails for a whole block fails for its parts, which know less of their rows.
    const inner = best || own.leaves[0] === plan ? [] : [plan];
    for (const part of inner) if (!own.leaves.includes(part) && tried.add(part)) inner.push(...part.inputs);
    return best?.answer.build(cachedScan(best.candidate.relation(), best.answer.columns));
  }
}

const withoutView = (plan: Plan): Plan => (plan.kind === 'View' ? withoutView(plan.inputs[0]) : plan);

export const withoutViews = (root: Plan): Plan => mapSubqueries(transformDown(root, withoutView), withoutViews);

/** Takes a normalized plan, and also removes its View nodes. */
export const useCachedPlans = (root: Plan, candidates: readonly Candidate[]): Plan =>
  candidates.length > 0 ? new Matcher(root, candidates).match(root) : withoutViews(root);
