// What a rollup must be grouped by, and what it must add up, to answer one aggregation whatever its parameters are.

import { replaceNodes } from '../../core/tree.js';
import { INT, isNested } from '../../core/types.js';
import { ignoresDuplicates, rollsUpInAnyOrder } from '../../logical/aggregates.js';
import { call } from '../../logical/build.js';
import type { AggregateCall, Expr } from '../../logical/expression.js';
import { columnsIn, contains, idsOf, isCall, literal, named, readsOnly, substitute } from '../../logical/expression.js';
import type { Aggregate, Plan } from '../../logical/plan.js';
import { expressionsOf, outputOf } from '../../logical/plan.js';
import { Facts } from '../../optimizer/cache/facts.js';
import { aggregateOf, fromOperand, takesBranches, withoutFilter } from '../../optimizer/cache/partials.js';
import { Rewriter } from '../../optimizer/cache/rewriter.js';
import type { SelectBlock } from '../../optimizer/cache/select-block.js';
import { selectBlockOf } from '../../optimizer/cache/select-block.js';
import { openingsOf, planOfBlock, stepInputsOf } from '../../optimizer/cache/steps.js';
import { boundsOf } from '../../optimizer/cache/time/bounds.js';
import { liesWithin } from '../../optimizer/cache/time/grains.js';
import type { Reading } from '../../optimizer/cache/time/time-functions.js';
import { readingsOf } from '../../optimizer/cache/time/time-functions.js';
import type { Estimate } from '../../optimizer/estimates.js';
import { estimateOf } from '../../optimizer/estimates.js';
import { valueCountOf } from './group-counts.js';
import type { Use } from './uses.js';
import { isBase, isJoinCondition, joinsStandAlone, mayBeKept, needsGuard } from './uses.js';
import { rowCountOf } from './work.js';

/** Buckets of `time` that are at least as fine as `grain`. */
export type TimeKey = Pick<Reading, 'time' | 'grain' | 'zone'>;
export type Key = Expr | TimeKey;

/** A condition of the query. A rollup either keeps only the rows that pass it, or is grouped by `keys`. */
export type Condition = Readonly<{
  expr: Expr;
  keys: readonly Key[];
  mayBeKept: boolean;
  /** Whether grouping by its keys makes few groups. */
  isCheap: boolean;
}>;

/** All expressions read the columns of `leaves`. */
export type Need = Readonly<{
  use: Use;
  leaves: readonly Plan[];
  joins: readonly Expr[];
  conditions: readonly Condition[];
  keys: readonly Key[];
  measures: readonly AggregateCall[];
  /** Its measures cannot be merged, so it takes no other keys. */
  isExact: boolean;
  /** Its measures keep their conditions, constants and all, so it serves only queries that have the same ones. */
  isLiteral?: true;
  /** What the query joins to the rollup. */
  dimensions: readonly Plan[];
}>;

/** A key with no more values than this is worth grouping by, to serve queries that have not been seen yet. */
const FEW_VALUES = 2000;

export const isTimeKey = (key: Key): key is TimeKey => 'grain' in key;

const rowCountCall = () => call('count', literal(1, INT)) as AggregateCall;

/** Takes the expressions of one aggregation apart, given which leaves the rollup covers. */
class NeedFinder {
  readonly keys: Key[] = [];
  readonly measures: AggregateCall[] = [];
  readonly #ids: ReadonlySet<number>;

  constructor(
    leaves: readonly Plan[],
    private readonly estimate: Estimate,
    private readonly zone: string,
  ) {
    this.#ids = idsOf(leaves.flatMap(outputOf));
  }

  isOwn(expr: Expr): boolean {
    return readsOnly(expr, this.#ids) && !contains(expr, 'Outer') && !contains(expr, 'Subquery');
  }

  /** The columns and times that an expression is made of. */
  partsOf(expr: Expr): Key[] {
    const parts: Key[] = [];
    replaceNodes(expr, (node) => {
      const part = node.kind === 'Column' && this.#ids.has(node.id) ? node : this.#timeKeyOf(node);
      if (part) parts.push(part);
      return part && node;
    });
    return parts;
  }

  areFew(parts: readonly Key[]): boolean {
    return parts.every((part) =>
      isTimeKey(part) ? liesWithin('hour', part.grain) : valueCountOf(part, this.estimate) <= FEW_VALUES,
    );
  }

  addGroup(expr: Expr): void {
    const parts = this.partsOf(expr);
    this.keys.push(...(this.areFew(parts) || !this.isOwn(expr) ? parts : [expr]));
  }

  /** Whether the aggregate can be computed from groups that are finer than the query's. */
  addAggregate(wanted: AggregateCall): boolean {
    const filterParts = wanted.filtered ? this.partsOf(wanted.inputs.at(-1)!) : [];
    if (!rollsUpInAnyOrder(wanted)) {
      for (const input of wanted.inputs) this.addGroup(input);
      return ignoresDuplicates(wanted);
    }
    if (wanted.filtered && this.isOwn(wanted) && !this.areFew(filterParts)) this.measures.push(wanted);
    else {
      this.keys.push(...filterParts);
      this.#addPartial(withoutFilter(wanted));
    }
    return true;
  }

  /** The counterpart of what `Partials` does when it matches. */
  #addPartial(wanted: AggregateCall): Expr {
    const [value] = wanted.inputs;
    const addPart = (part: Expr) => this.#addPartial(aggregateOf(wanted, part));
    const conditions = isCall(value, 'case') ? value.inputs.slice(0, -1).filter((_, i) => i % 2 === 0) : [];
    const choosesByKeys =
      conditions.length > 0 && this.areFew(conditions.flatMap((condition) => this.partsOf(condition)));
    const isAdded = wanted.name === 'sum' || wanted.name === 'count';
    if (choosesByKeys && takesBranches(wanted) && ['sum', 'count', 'min', 'max'].includes(wanted.name)) {
      for (const input of value.inputs) {
        if (conditions.includes(input)) this.addGroup(input);
        else if (input.kind !== 'Literal' || (input.value !== null && isAdded)) addPart(input);
      }
    } else if ((isAdded && value.kind === 'Literal') || !this.isOwn(wanted)) {
      for (const input of wanted.inputs) this.addGroup(input);
      this.measures.push(rowCountCall());
    } else if (!takesBranches(wanted) || !fromOperand(wanted, value, addPart)) this.measures.push(wanted);
    return wanted;
  }

  #timeKeyOf(expr: Expr): TimeKey | undefined {
    const bound = boundsOf(expr)?.[0];
    const reading = readingsOf(bound?.time ?? expr).at(-1);
    const time = reading?.time ?? bound?.time;
    if (!time || !this.isOwn(time) || columnsIn([time]).length === 0) return undefined;
    if (reading && reading.grain !== 'instant') return reading;
    if (!bound || isCall(expr, '=')) return undefined;
    // The next query has another date, and a range that starts within a day takes its edge from the rows.
    return { time, grain: 'day', zone: time.type.kind === 'timestamp' ? this.zone : undefined };
  }
}

const picksValues = (condition: Expr) =>
  (isCall(condition, '=') || isCall(condition, 'in')) &&
  condition.inputs.slice(1).every(({ kind }) => kind === 'Literal');

function needsOver(use: Use<Aggregate>, block: SelectBlock, leaves: readonly Plan[], zone: string): Need[] {
  const estimate = estimateOf(planOfBlock({ leaves, conditions: [] }));
  const finder = new NeedFinder(leaves, estimate, zone);
  const joins = block.conditions.filter((expr) => leaves.length > 1 && isJoinCondition(expr) && finder.isOwn(expr));
  const conditions = block.conditions
    .filter((expr) => !joins.includes(expr))
    .map((expr) => {
      const keys = finder.partsOf(expr);
      const isCheap = finder.areFew(keys);
      const isParameter = isCheap && (picksValues(expr) || keys.some(isTimeKey) || boundsOf(expr) !== undefined);
      return { expr, keys, isCheap, mayBeKept: !isParameter && finder.isOwn(expr) && mayBeKept(expr, use.record) };
    });
  const groups = use.plan.groups.map(({ expr }) => substitute(expr, block.values));
  const aggregates = use.plan.aggregates.map(({ expr }) => substitute(expr, block.values) as AggregateCall);
  for (const expr of [...groups, ...(block.steps ?? []).flatMap(({ operator }) => expressionsOf(operator))])
    finder.addGroup(expr);
  const groupKeys = [...finder.keys];
  const merges = aggregates.every((expr) => finder.addAggregate(expr));
  const dimensions = [...block.leaves.filter((leaf) => !leaves.includes(leaf)), ...stepInputsOf(block)];
  const shared = { use, leaves, joins, dimensions };
  const needs: Need[] = merges
    ? [{ ...shared, conditions, keys: finder.keys, measures: finder.measures, isExact: false }]
    : [];

  // Conditions within aggregates take no keys if the aggregates are kept as they are.
  if (
    finder.keys.length > groupKeys.length &&
    aggregates.every((expr) => rollsUpInAnyOrder(expr) && finder.isOwn(expr))
  )
    needs.push({ ...shared, conditions, keys: groupKeys, measures: aggregates, isExact: false, isLiteral: true });

  // The query's own groups for each value of its parameters are far fewer than the values of a DISTINCT.
  const isAlone =
    dimensions.length === 0 && !block.steps && [...groups, ...aggregates].every((expr) => finder.isOwn(expr));
  if (isAlone && !aggregates.every(rollsUpInAnyOrder)) {
    const ofGroups = new Rewriter(
      groups.map((expr) => named(expr, 'group')),
      new Facts([]),
      idsOf(leaves.flatMap(outputOf)),
    );
    const exactly = conditions.map((condition) => {
      if (ofGroups.tryRewrite(condition.expr)) return { ...condition, keys: [] };
      const isFixed = isCall(condition.expr, '=') && picksValues(condition.expr);
      return isFixed ? { ...condition, keys: [condition.expr.inputs[0]] } : { ...condition, isCheap: false };
    });
    needs.push({ ...shared, conditions: exactly, keys: groups, measures: aggregates, isExact: true });
  }
  return needs.filter(isSafe);
}

/** A rollup computes its keys and measures for rows that the query never looked at. */
function isSafe({ keys, conditions, measures }: Need): boolean {
  const exprs = [...keys, ...conditions.flatMap((condition) => condition.keys)].map((key) =>
    isTimeKey(key) ? key.time : key,
  );
  return !exprs.some(({ type }) => isNested(type)) && ![...exprs, ...measures].some(needsGuard);
}

/** Whether it is a condition such as `ts >= DATE '2025-03-01'`, for which a rollup would be grouped by time. */
function isStartOfPeriod({ expr, isCheap }: Condition): boolean {
  const bounds = boundsOf(expr);
  return isCheap && bounds?.length === 1 && bounds[0].isLower && bounds[0].time.kind === 'Column';
}

/** The same need, for a rollup that may leave out the rows before its period. Undefined if it has no such start. */
export function forItsPeriod(need: Need): Need | undefined {
  const ids = idsOf(need.leaves.flatMap(outputOf));
  const starts = need.conditions.filter((condition) => isStartOfPeriod(condition) && readsOnly(condition.expr, ids));
  if (starts.length === 0) return undefined;
  return {
    ...need,
    // The next query starts later, so the time stays a key even if all have started together so far.
    keys: [...need.keys, ...starts.flatMap(({ keys }) => keys)],
    conditions: need.conditions.map((one) => (starts.includes(one) ? { ...one, mayBeKept: true } : one)),
  };
}

/** One rollup may hold the whole join, and another only its largest table. */
export function needsOf(use: Use<Aggregate>, zone: string): Need[] {
  const openings = openingsOf(selectBlockOf(use.plan.inputs[0]));
  const joined = openings.find(({ leaves }) => leaves.every(isBase));
  const opened = openings.at(-1)!;
  const largest = opened.leaves.reduce((a, b) => (rowCountOf(b) > rowCountOf(a) ? b : a));
  const isWhole = joined?.leaves.length === 1 && joined.leaves[0] === largest;
  return [
    ...(joined && !isWhole && joinsStandAlone(joined) ? needsOver(use, joined, joined.leaves, zone) : []),
    ...(isBase(largest) ? needsOver(use, opened, [largest], zone) : []),
  ];
}
