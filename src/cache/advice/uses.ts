// The parts of past queries that a cache entry could stand for.

import { withoutSecrets } from '../../core/secrets.js';
import { nodesOf, someNode } from '../../core/tree.js';
import { expressionKeyWith, planKey } from '../../logical/canonical.js';
import type { Column, Expr } from '../../logical/expression.js';
import { columnsIn, contains, isCall, newColumn } from '../../logical/expression.js';
import { readableSql } from '../../logical/expression-sql.js';
import type { Aggregate, Plan } from '../../logical/plan.js';
import { expressionsOf, outputOf } from '../../logical/plan.js';
import { canFail, isDeterministicPlan } from '../../logical/properties.js';
import { allPlansOf, isCorrelated, subqueriesOf } from '../../logical/walk.js';
import type { SelectBlock } from '../../optimizer/cache/select-block.js';
import { selectBlockOf } from '../../optimizer/cache/select-block.js';
import { directReadingOf } from '../../optimizer/cache/time/time-functions.js';
import { rewriteByNeed, withoutUnneeded } from '../../optimizer/needs.js';
import { simplify } from '../../optimizer/optimize.js';
import type { QueryRecord } from '../history.js';

/** One query's use of some tables: `plan` is the part of the query, and `needs` are the columns that it has to give. */
export type Use<P extends Plan = Plan> = Readonly<{ record: QueryRecord; plan: P; needs: readonly Column[] }>;

export type Uses = Readonly<{
  /** The largest select blocks that read only tables. */
  blocks: readonly Use[];
  aggregations: readonly Use<Aggregate>[];
  /** Aggregations and top-Ns that another query may repeat as they are. */
  results: readonly Use[];
}>;

/** A plan to cache, and for each use that it serves the work that would be left of it. */
export type Proposal = Readonly<{
  kind: 'rollup' | 'rows' | 'result';
  plan: Plan;
  rowCount: number;
  served: readonly Readonly<{ use: Use; workLeft: number }>[];
}>;

/** A table, or an outer join of such. */
export function isBase(leaf: Plan): boolean {
  if (leaf.kind === 'Join')
    return (
      isDeterministicPlan(leaf) &&
      !isCorrelated(leaf) &&
      leaf.inputs.every((input) => selectBlockOf(input).leaves.every(isBase))
    );
  return leaf.kind === 'Scan' ? !leaf.table.isUnversioned : leaf.kind === 'Range' || leaf.kind === 'InMemoryRelation';
}

export const holdsStates = (root: Plan) =>
  allPlansOf(root)
    .flatMap(expressionsOf)
    .some((expr) => expr.kind === 'Aggregate' && expr.name.startsWith('$'));

const isTopN = (plan: Plan) => plan.kind === 'Limit' && selectBlockOf(plan.inputs[0]).leaves[0].kind === 'Sort';

function findUses(record: QueryRecord): Uses {
  const blocks: Use[] = [];
  const aggregations: Use<Aggregate>[] = [];
  const results: Use[] = [];
  const subqueries = allPlansOf(record.plan).flatMap(subqueriesOf);
  for (const root of [record.plan, ...subqueries.map(({ plan }) => plan)]) {
    rewriteByNeed(root, outputOf(root), (plan, isNeeded) => {
      const needs = outputOf(plan).filter(isNeeded);
      if ((plan.kind === 'Aggregate' || isTopN(plan)) && isDeterministicPlan(plan)) {
        const trimmed = withoutUnneeded(plan, isNeeded);
        if (trimmed.kind === 'Aggregate') aggregations.push({ record, plan: trimmed, needs });
        if (!record.isVolatile && !isCorrelated(plan)) results.push({ record, plan: trimmed, needs });
      }
      if (!selectBlockOf(plan).leaves.every(isBase)) return undefined;
      blocks.push({ record, plan, needs });
      return { kind: 'Values', inputs: [], output: needs, rows: [] };
    });
  }
  // SQL cannot name the states into which a median or a deviation was split, but it can name the finished result.
  const isRepeatable = !record.isVolatile && isDeterministicPlan(record.plan);
  if (isRepeatable && results.some(({ plan }) => holdsStates(plan))) {
    const plan = simplify(record.analyzed);
    results.push({ record, plan, needs: outputOf(plan) });
  }
  return { blocks, aggregations, results };
}

const knownUses = new WeakMap<QueryRecord, Uses>();

export function usesOf(record: QueryRecord): Uses {
  if (!knownUses.has(record)) knownUses.set(record, findUses(record));
  return knownUses.get(record)!;
}

export const isJoinCondition = (condition: Expr) =>
  isCall(condition, '=') &&
  condition.inputs.every((side) => columnsIn([side]).length > 0) &&
  !contains(condition, 'Outer') &&
  !contains(condition, 'Subquery');

/** Equal for blocks that join the same tables in the same way. */
export function joinKeyOf({ leaves, conditions }: Pick<SelectBlock, 'leaves' | 'conditions'>): string {
  const names = new Map(leaves.flatMap((leaf) => outputOf(leaf).map(({ id }, i) => [id, `${planKey(leaf)}.${i}`])));
  const joins = conditions
    .filter(isJoinCondition)
    .map((condition) => expressionKeyWith(condition, ({ id }) => names.get(id)!));
  return `${leaves.map(planKey).sort()} ${joins.sort()}`;
}

/** These fail only when a result is too large for its type. */
const OVERFLOWING = new Set(['+', '-', '*', 'negative']);
const DIVIDING = new Set(['/', '%', 'div', 'pmod']);

function rejectsSomeValues(node: Expr): boolean {
  if (node.kind !== 'Call' || OVERFLOWING.has(node.name) || directReadingOf(node)) return false;
  if (DIVIDING.has(node.name)) return node.inputs[1].kind !== 'Literal' || Number(node.inputs[1].value) === 0;
  return canFail({
    ...node,
    inputs: node.inputs.map((input) => (input.kind === 'Literal' ? input : newColumn({ ...input, name: '' }))),
  });
}

/** Whether it may fail on ordinary values, such as those of the rows that its query filtered out first. */
export const needsGuard = (expr: Expr) => someNode(expr, rejectsSomeValues);

/** Whether an entry may keep only the rows that pass this condition of a query. */
export const mayBeKept = (condition: Expr, { isVolatile }: QueryRecord) =>
  !isVolatile &&
  !contains(condition, 'Outer') &&
  !contains(condition, 'Subquery') &&
  !needsGuard(condition) &&
  // Shown with its secret masked, the statement would cache other rows.
  withoutSecrets(readableSql(condition)) === readableSql(condition);

/** Whether the block's joins can be computed without its other conditions. */
export function joinsStandAlone({ leaves, conditions }: Pick<SelectBlock, 'leaves' | 'conditions'>): boolean {
  const joins = [...conditions.filter(isJoinCondition), ...leaves.flatMap(nodesOf).flatMap(expressionsOf)];
  return conditions.every(isJoinCondition) || !joins.some(needsGuard);
}
