// Guesses of row counts, for ordering joins and choosing their build sides. No answer depends on them.
import type { ColumnStatistics } from '../columnar/statistics.js';
import { foldUp } from '../core/tree.js';
import { isFloating, isNumberLike } from '../core/types.js';
import {
  type Column,
  columnsIn,
  conjunctsOf,
  type Expr,
  fixesColumn,
  idsOf,
  isCall,
  type Named,
} from '../logical/expression.js';
import type { Union } from '../logical/plan.js';
import { type Join, outputIdsOf, outputOf, type Plan, rangeLength } from '../logical/plan.js';
import { splitJoinCondition } from './join-keys.js';

/** Describes a column in the table that it comes from: filters do not shrink it. */
type Domain = Readonly<{ distinctCount: number; tableRows: number; range?: readonly [number, number] }>;
/** By column id. Few columns are ever asked for, so scans and joins work a domain out only then. */
type Domains = Readonly<{ get(id: number): Domain | undefined }>;
export type Estimate = Readonly<{ rowCount: number; domains: Domains }>;

const MAX_FOLLOWED_DEPTH = 32;
const UNKNOWN_SHARE = 0.25;
const UNKNOWN_FAN_OUT = 10;
const PATTERN_SHARE = 0.1;
/** Text without statistics is more often a category than a key. */
const MIN_EQUALITY_SHARE_OF_TEXT = 0.02;

function domainFrom({ type }: Column, tableRows: number, statistics: ColumnStatistics | undefined): Domain {
  const range = isNumberLike(type) ? (statistics?.bounds?.map(Number) as [number, number] | undefined) : undefined;
  const span = range && !isFloating(type) ? range[1] - range[0] + 1 : tableRows;
  return {
    distinctCount: Math.max(1, Math.min(tableRows, span, statistics?.distinctCount ?? tableRows)),
    tableRows,
    range,
  };
}

function leaf(
  output: readonly Column[],
  rowCount: number,
  statisticsAt: (position: number) => ColumnStatistics | undefined = () => undefined,
): Estimate {
  const known = new Map<number, Domain | undefined>();
  function get(id: number): Domain | undefined {
    if (!known.has(id)) {
      const position = output.findIndex((column) => column.id === id);
      known.set(id, position < 0 ? undefined : domainFrom(output[position], rowCount, statisticsAt(position)));
    }
    return known.get(id);
  }
  return { rowCount, domains: { get } };
}

function domainOf(expr: Expr, domains: Domains): Domain | undefined {
  if (expr.kind === 'Column') return domains.get(expr.id);
  const columns = columnsIn([expr]);
  const source = columns.length === 1 ? domains.get(columns[0].id) : undefined;
  return source && { ...source, range: undefined };
}

function shareBelow([min, max]: readonly [number, number], bound: number): number {
  return Math.max(0, Math.min(1, (bound - min) / (max - min || 1)));
}

function shareOf(condition: Expr, domains: Domains): number {
  if (condition.kind !== 'Call') return UNKNOWN_SHARE;
  const { name, inputs } = condition;
  if (name === 'and') return shareOfAll(inputs, domains);
  if (name === 'or') return 1 - inputs.reduce((rest, input) => rest * (1 - shareOf(input, domains)), 1);
  if (name === 'not') return 1 - shareOf(inputs[0], domains);
  if (name === 'isnotnull') return 0.95;
  if (name !== '=' && name !== 'in') return name === 'like' || name === 'isnull' ? PATTERN_SHARE : 0.4;
  const domain = domainOf(inputs[0], domains);
  const isUnknownText = !domain || (!domain.range && domain.distinctCount === domain.tableRows);
  return Math.min(
    1,
    (inputs.length - 1) * Math.max(1 / (domain?.distinctCount ?? 10), isUnknownText ? MIN_EQUALITY_SHARE_OF_TEXT : 0),
  );
}

/** Bounds on one column form a range, and of its equalities the strictest counts. All else is taken to be independent. */
function shareOfAll(conditions: readonly Expr[], domains: Domains): number {
  const ranges = new Map<number, { low: number; high: number }>();
  const equalities = new Map<number, number>();
  let share = 1;
  for (const condition of conditions) {
    const [column, bound] = condition.inputs;
    const isBound =
      condition.kind === 'Call' &&
      /^[<>]=?$/.test(condition.name) &&
      column.kind === 'Column' &&
      bound.kind === 'Literal';
    const range = isBound ? domains.get(column.id)?.range : undefined;
    const below = range && bound.kind === 'Literal' ? shareBelow(range, Number(bound.value)) : Number.NaN;
    if ((isCall(condition, '=') || isCall(condition, 'in')) && column.kind === 'Column' && bound.kind === 'Literal')
      equalities.set(column.id, Math.min(equalities.get(column.id) ?? 1, shareOf(condition, domains)));
    else if (!isBound || Number.isNaN(below)) share *= shareOf(condition, domains);
    else
      ranges.set(column.id, {
        low: 0,
        high: 1,
        ...ranges.get(column.id),
        [condition.name[0] === '<' ? 'high' : 'low']: below,
      });
  }
  for (const least of equalities.values()) share *= least;
  return [...ranges.values()].reduce((product, { low, high }) => product * Math.max(0.001, high - low), share);
}

/** How many values a combination of expressions can take. Columns of one table take no more than it has rows. */
function combinations(exprs: readonly Expr[], { domains, rowCount }: Estimate): number {
  const known = exprs.map((expr) => domainOf(expr, domains) ?? { distinctCount: rowCount, tableRows: rowCount });
  return Math.max(
    1,
    Math.min(
      known.reduce((product, { distinctCount }) => product * distinctCount, 1),
      Math.max(...known.map(({ tableRows }) => tableRows)),
    ),
  );
}

function estimateJoin(join: Join, left: Estimate, right: Estimate): Estimate {
  const domains = { get: (id: number) => right.domains.get(id) ?? left.domains.get(id) };
  const { keys, rest } = splitJoinCondition(join.condition, outputIdsOf(join.inputs[0]), outputIdsOf(join.inputs[1]));
  // Most joins follow a foreign key, whose values all lie among those of the side that has fewer.
  const keyCount = Math.min(
    combinations(
      keys.map((key) => key.left),
      left,
    ),
    combinations(
      keys.map((key) => key.right),
      right,
    ),
  );
  const pairs = (left.rowCount * right.rowCount * shareOfAll(rest, domains)) / keyCount;
  const rowCounts = {
    inner: pairs,
    left: Math.max(pairs, left.rowCount),
    right: Math.max(pairs, right.rowCount),
    full: Math.max(pairs, left.rowCount + right.rowCount),
    semi: Math.min(pairs, left.rowCount),
    anti: left.rowCount / 2,
    single: left.rowCount,
    mark: left.rowCount,
  };
  return { rowCount: Math.max(1, rowCounts[join.joinType]), domains };
}

function estimateUnion(union: Union, inputs: readonly Estimate[]): Estimate {
  function statisticsAt(position: number): ColumnStatistics | undefined {
    const ranges = inputs.map(({ domains }, i) => domains.get(outputOf(union.inputs[i])[position].id)?.range);
    if (!ranges.every((range) => range !== undefined)) return undefined;
    const min = ranges.reduce((least, [low]) => Math.min(least, low), Number.POSITIVE_INFINITY);
    const max = ranges.reduce((greatest, [, high]) => Math.max(greatest, high), Number.NEGATIVE_INFINITY);
    return { bounds: [min, max], mayHaveNull: true };
  }
  const rowCount = inputs.reduce((sum, input) => sum + input.rowCount, 0);
  return leaf(union.output, rowCount, statisticsAt);
}

/** How many combinations of values the columns have in the plan's rows. Unlike a domain, it follows the filters below. */
export function groupCountOf(plan: Plan, columns: readonly Column[], depth = 0): number {
  if (columns.length === 0) return 1;
  const estimate = estimateOf(plan);
  const inInput = (input: Plan, wanted: readonly Column[]) => groupCountOf(input, wanted, depth + 1);
  let count = combinations(columns, estimate);
  if (depth > MAX_FOLLOWED_DEPTH) return Math.max(1, Math.min(count, estimate.rowCount));

  if (plan.kind === 'Filter') {
    const conditions = conjunctsOf(plan.condition);
    const varying = columns.filter((column) => !conditions.some((condition) => fixesColumn(condition, column)));
    count = inInput(plan.inputs[0], varying);
  } else if (plan.kind === 'Project') {
    const ids = idsOf(columns);
    const wanted = plan.items.filter(({ column }) => ids.has(column.id));
    count = inInput(plan.inputs[0], columnsIn(wanted.map(({ expr }) => expr)));
  } else if (plan.kind === 'Join') {
    const ownOf = (input: Plan) => columns.filter(({ id }) => outputIdsOf(input).has(id));
    count = plan.inputs.reduce((product, input) => product * inInput(input, ownOf(input)), 1);
  }
  return Math.max(1, Math.min(count, estimate.rowCount));
}

function itemDomains(items: readonly Named[], domains: Domains): Domains {
  return new Map(
    items.flatMap(({ column, expr }) => {
      const domain = domainOf(expr, domains);
      return domain ? [[column.id, domain] as const] : [];
    }),
  );
}

function estimateNode(plan: Plan, inputs: Estimate[]): Estimate {
  const [input] = inputs;
  switch (plan.kind) {
    case 'Scan':
    case 'InMemoryRelation': {
      const { rowCount, columns } = (plan.kind === 'Scan' ? plan.table : plan.relation).statistics();
      return leaf(plan.output, rowCount, (i) => columns[plan.ordinals[i]]);
    }
    case 'SharedScan': {
      const { rowCount, domains } = estimateOf(plan.shared.plan);
      const columns = outputOf(plan.shared.plan);
      const items = plan.output.map((column, i) => ({ column, expr: columns[plan.ordinals[i]] }));
      return { rowCount, domains: itemDomains(items, domains) };
    }
    case 'Values':
      return leaf(plan.output, plan.rows.length);
    case 'Range':
      return leaf(plan.output, rangeLength(plan));
    case 'Union':
      return estimateUnion(plan, inputs);
    case 'Filter':
      return {
        ...input,
        rowCount: Math.max(1, input.rowCount * shareOfAll(conjunctsOf(plan.condition), input.domains)),
      };
    case 'Project':
      return { ...input, domains: itemDomains(plan.items, input.domains) };
    case 'Aggregate':
      return {
        rowCount: groupCountOf(plan.inputs[0], columnsIn(plan.groups.map(({ expr }) => expr))),
        domains: itemDomains(plan.groups, input.domains),
      };
    case 'Join':
      return estimateJoin(plan, input, inputs[1]);
    case 'Limit':
      return { ...input, rowCount: Math.min(input.rowCount, plan.limit) };
    case 'Expand':
      return { ...input, rowCount: input.rowCount * plan.projections.length };
    case 'Generate':
    case 'LateralJoin':
      return { ...input, rowCount: input.rowCount * UNKNOWN_FAN_OUT };
    case 'Recursion':
      return leaf(plan.output, input.rowCount * UNKNOWN_FAN_OUT);
    case 'RecursiveReference':
      return leaf(plan.output, UNKNOWN_FAN_OUT);
    case 'Window':
    case 'Sort':
    case 'Repartition':
    case 'View':
      return input;
  }
}

const estimates = new WeakMap<Plan, Estimate>();

export const estimateOf = (plan: Plan): Estimate => foldUp(plan, estimateNode, estimates);
