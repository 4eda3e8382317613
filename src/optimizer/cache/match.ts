// Puts InMemoryRelation in place of what the cache can answer, from the top down: a subtree that equals a cached plan,
// and otherwise a block that one contains. Of several candidates the cheapest wins.

import { once } from '../../core/once.js';
import { StorageLevel } from '../../core/storage-level.js';
import { nodesOf, someNode, transformDown } from '../../core/tree.js';
import { aggregateFunction } from '../../functions/registry.js';
import { planKey } from '../../logical/canonical.js';
import type { Column } from '../../logical/expression.js';
import { cachedScan, expressionsOf, outputOf, type Plan } from '../../logical/plan.js';
import { isDeterministic, isDeterministicPlan } from '../../logical/properties.js';
import type { CachedRelation } from '../../logical/table.js';
import { mapSubqueries } from '../../logical/walk.js';
import { estimateOf } from '../estimates.js';
import { type Needs, rewriteByNeed, withoutUnneeded } from '../needs.js';
import { type Answer, answerFromRows, type Wanted } from './containment.js';
import { furthest, isDearer, Miss, UNTRIED } from './miss.js';
import { answerFromGroups } from './rollup.js';
import { type SelectBlock, selectBlockOf, withoutSorts } from './select-block.js';
import { sieveByReads, sieveFor } from './sieve.js';
import { planOfBlock } from './steps.js';

/** A cache entry all of whose sources the query reads. */
export interface Candidate {
  /** Normalized. */
  readonly plan: Plan;
  /** What reading it would cost, in rows read from memory, with the filling of what is missing. */
  cost(): number;
  relation(): CachedRelation;
}

/** `misses` has, for each candidate, the attempt that got furthest, or UNTRIED if the sieve ruled it out. */
export type Matching<C> = Readonly<{ plan: Plan; used: ReadonlySet<C>; misses: ReadonlyMap<C, Miss> }>;

/** What a node of the query needs: some columns of a block, or an aggregation of one. */
type Question = Readonly<{ block: SelectBlock; wanted: Wanted }>;

/** A way to answer a question from a candidate. */
type Offer<C> = Readonly<{ answer: Answer; candidate: C }>;

/** A row from a file costs about this many from memory. */
const SOURCE_COST = 5;
/** Joining a row is work too, but less than filling an entry. */
const JOIN_COST = 2;

/** The cost of computing a plan from its sources. */
export function computeCost(root: Plan): number {
  const leaves = nodesOf(root).filter(({ inputs }) => inputs.length === 0);
  return leaves.reduce((sum, leaf) => sum + estimateOf(leaf).rowCount * SOURCE_COST, 0);
}

const edgeCost = ({ edges }: Answer) => (edges ? estimateOf(planOfBlock(edges)).rowCount * JOIN_COST : 0);

/** It reads nothing but the entry, so no other answer from that entry is cheaper. */
const isWholeAnswer = (outcome: Answer | Miss) =>
  !(outcome instanceof Miss) && outcome.otherLeaves.length === 0 && !outcome.edges;

/** The exact match of its scan finds a whole table, at no cost in planning. */
function isWholeTable(plan: Plan): boolean {
  const [leaf] = selectBlockOf(plan).leaves;
  return leaf.inputs.length === 0 && planKey(leaf) === planKey(plan);
}

const isSorted = (plan: Plan): boolean =>
  plan.kind === 'Sort' || ((plan.kind === 'Project' || plan.kind === 'View') && isSorted(plan.inputs[0]));

function picksByOrder(plan: Plan): boolean {
  if (plan.kind === 'Limit') return !isSorted(plan.inputs[0]);
  if (plan.kind !== 'Aggregate') return false;
  return plan.aggregates.some(({ expr }) => aggregateFunction(expr.name).dependsOnOrder);
}

/** Whether reading the same rows in another order could change which rows or values come out. */
const dependsOnOrder = (root: Plan) => !isDeterministicPlan(root) || someNode(root, picksByOrder);

function questionsOf(plan: Plan, isNeeded: Needs): Question[] {
  const questions: Question[] = [{ block: selectBlockOf(plan), wanted: outputOf(plan).filter(isNeeded) }];
  const trimmed = withoutUnneeded(plan, isNeeded);
  if (trimmed.kind === 'Aggregate' && expressionsOf(trimmed).every(isDeterministic))
    questions.push({ block: selectBlockOf(plan.inputs[0]), wanted: trimmed });
  return questions;
}

/** The nodes that were flattened into the block of `root`. */
function nodesInBlock(root: Plan): Plan[] {
  const { leaves } = selectBlockOf(root);
  const reached = [root];
  for (const node of reached) if (!leaves.includes(node)) reached.push(...node.inputs);
  return reached.filter((node) => !leaves.includes(node));
}

class Matcher<C extends Candidate> {
  readonly used = new Set<C>();
  readonly misses = new Map<C, Miss>();
  /** The cheapest candidate for each plan key. */
  readonly #byKey = new Map<string, C>();
  /** How many columns the candidates have. A plan with another number needs no key, which is slow to make. */
  readonly #widths: ReadonlySet<number>;
  /** The candidates that may contain a block of the query without being equal to it. */
  readonly #containing: readonly C[];
  /** The scans that it has put in. The walk goes on into an answer, for the sake of the other tables in it. */
  readonly #scans = new Set<Plan>();
  #dependsOnOrder: boolean | undefined;

  constructor(
    private readonly root: Plan,
    candidates: readonly C[],
  ) {
    for (const candidate of candidates) {
      const rival = this.#byKey.get(planKey(candidate.plan));
      if (!rival || candidate.cost() < rival.cost()) this.#byKey.set(planKey(candidate.plan), candidate);
    }
    this.#widths = new Set(candidates.map(({ plan }) => outputOf(plan).length));
    this.#containing = candidates.filter(({ plan }) => !isWholeTable(plan));
  }

  match(root: Plan, needs = outputOf(root)): Plan {
    const hopeless = new Set<Plan>();
    const matched = rewriteByNeed(root, needs, (plan, isNeeded) => {
      const equal = this.#equalTo(plan);
      if (equal) return this.#scan(equal, outputOf(plan));
      if (this.#containing.length === 0 || hopeless.has(plan)) return undefined;
      if (selectBlockOf(plan).leaves.every((leaf) => this.#scans.has(leaf))) return undefined;
      const offers = this.#offersForAny(questionsOf(plan, isNeeded));
      const [best] = offers.sort((a, b) => this.#costOf(a) - this.#costOf(b));
      if (best) return best.answer.build(this.#scan(best.candidate, best.answer.columns));
      // What fails for a whole block fails for its parts, which know less of their rows.
      for (const part of nodesInBlock(plan)) hopeless.add(part);
      return undefined;
    });
    return mapSubqueries(matched, (plan, { mode }) => this.match(plan, mode === 'exists' ? [] : undefined));
  }

  #equalTo(plan: Plan): C | undefined {
    return this.#widths.has(outputOf(plan).length) ? this.#byKey.get(planKey(plan)) : undefined;
  }

  #costOf({ answer, candidate }: Offer<C>): number {
    return candidate.cost() + this.#joinCost(answer.otherLeaves) + edgeCost(answer);
  }

  #scan(candidate: C, output: readonly Column[]): Plan {
    this.used.add(candidate);
    const scan = cachedScan(candidate.relation(), output, candidate.plan);
    this.#scans.add(scan);
    return scan;
  }

  #offersForAny(questions: readonly Question[]): Offer<C>[] {
    const offers: Offer<C>[] = [];
    const mayDoBetter = (candidate: C) =>
      !offers.some((offer) => offer.candidate === candidate && isWholeAnswer(offer.answer));
    for (const question of questions) offers.push(...this.#offersFor(question, this.#containing.filter(mayDoBetter)));
    return offers;
  }

  #offersFor(question: Question, candidates: readonly C[]): Offer<C>[] {
    const offers: Offer<C>[] = [];
    for (const candidate of candidates) {
      for (const outcome of this.#attempts(candidate, question)) {
        const miss = outcome instanceof Miss ? outcome : isDearer();
        this.misses.set(candidate, furthest(this.misses.get(candidate) ?? miss, miss));
        if (outcome instanceof Miss) continue;
        offers.push({ answer: outcome, candidate });
      }
    }
    // Where each table has an entry of its own, joining those is an offer too.
    const { leaves } = question.block;
    if (offers.length === 0 || !leaves.every((leaf) => this.#equalTo(leaf))) return offers;
    return offers.filter((offer) => this.#costOf(offer) <= this.#joinCost(leaves));
  }

  #attempts(candidate: C, { block: query, wanted }: Question): (Answer | Miss)[] {
    return this.#blocksOf(candidate).flatMap((block) => {
      const cached = { block, output: outputOf(candidate.plan) };
      const fromGroups = 'kind' in wanted ? answerFromGroups(cached, query, wanted) : undefined;
      if (fromGroups && isWholeAnswer(fromGroups)) return [fromGroups];
      const fromRows = answerFromRows(cached, query, wanted);
      return fromGroups ? [fromGroups, fromRows] : [fromRows];
    });
  }

  /** A sorted entry also stands for its unsorted rows, unless the query could tell the difference. */
  #blocksOf({ plan }: Candidate): SelectBlock[] {
    const block = selectBlockOf(plan);
    const unsorted = withoutSorts(block);
    if (unsorted === block) return [block];
    this.#dependsOnOrder ??= dependsOnOrder(this.root);
    return this.#dependsOnOrder ? [block] : [block, unsorted];
  }

  #joinCost(leaves: readonly Plan[]): number {
    const costOf = (leaf: Plan) => this.#equalTo(leaf)?.cost() ?? computeCost(leaf);
    return leaves.reduce((sum, leaf) => sum + costOf(leaf) * JOIN_COST, 0);
  }
}

const withoutView = (plan: Plan): Plan => (plan.kind === 'View' ? withoutView(plan.inputs[0]) : plan);

export const withoutViews = (root: Plan): Plan => mapSubqueries(transformDown(root, withoutView), withoutViews);

/** Takes a normalized plan, and also removes its View nodes. */
export function useCachedPlans<C extends Candidate>(root: Plan, candidates: readonly C[]): Matching<C> {
  if (candidates.length === 0) return { plan: withoutViews(root), used: new Set(), misses: new Map() };
  const sieve = once(() => sieveFor(root));
  const promising = new Set(candidates.filter(({ plan }) => isWholeTable(plan) || sieve()(plan)));
  const matcher = new Matcher(root, [...promising]);
  for (const candidate of candidates) if (!promising.has(candidate)) matcher.misses.set(candidate, UNTRIED);
  return { plan: matcher.match(root), used: matcher.used, misses: matcher.misses };
}

/** Whether constants may decide if one of these cached plans answers a part of the query. */
export function mayAnswerWithOtherConstants(root: Plan, cachedPlans: readonly Plan[]): boolean {
  const readsEnough = sieveByReads(root);
  return cachedPlans.some((cached) => !isWholeTable(cached) && readsEnough(cached));
}

/** What matching one plan would give, if there were an entry with it and no other. The result cannot be run. */
export function tryCachedPlan(root: Plan, cached: Plan): Readonly<{ isUsed: boolean; miss: Miss | undefined }> {
  const statistics = () => ({ rowCount: 0, columns: [] });
  const relation = { name: undefined, level: StorageLevel.NONE, identity: '', schema: outputOf(cached), statistics };
  const candidate = { plan: cached, cost: () => 0, relation: () => relation };
  const matcher = new Matcher(root, [candidate]);
  matcher.match(root);
  return { isUsed: matcher.used.size > 0, miss: matcher.misses.get(candidate) };
}
