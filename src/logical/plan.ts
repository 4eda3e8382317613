// Resolved logical plans. Every node keeps its children in `inputs`.

import { foldUp } from '../core/tree.js';
import type { DataType } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { RowShape } from '../functions/definition.js';
import {
  type AggregateCall,
  allOf,
  asNullable,
  type Column,
  type Expr,
  idsOf,
  type Named,
  passed,
  type SortKey,
  type Subquery,
  type WindowCall,
} from './expression.js';
import type { JoinKind } from './syntax.js';
import type { CachedRelation, TableSnapshot } from './table.js';

type Node<K extends string, Fields> = Readonly<{ kind: K; inputs: readonly Plan[] } & Fields>;

/**
 * Beyond SQL's kinds: 'single' is a left join that fails when a row has two matches, and 'mark' gives each left row
 * once, with whether it has a match.
 */
export type JoinType = JoinKind | 'single' | 'mark';

/** `ordinals` gives each output column's place in the schema. */
export type Scan = Node<
  'Scan',
  {
    table: TableSnapshot;
    output: readonly Column[];
    ordinals: readonly number[];
    /** By ordinal: a column's type without the fields that nothing reads, and which may so be given as NULL. */
    neededTypes?: ReadonlyMap<number, DataType>;
  }
>;
export type InMemoryRelation = Node<
  'InMemoryRelation',
  {
    relation: CachedRelation;
    output: readonly Column[];
    ordinals: readonly number[];
    /** The plan whose rows it holds. It is never run, but its conditions still hold for them. */
    definition?: Plan;
  }
>;
/** A plan that several parts of one query read, and that is computed once. Only the optimizer makes these. */
export type SharedPlan = Readonly<{ key: string; plan: Plan }>;
export type SharedScan = Node<
  'SharedScan',
  { shared: SharedPlan; output: readonly Column[]; ordinals: readonly number[] }
>;
export type Values = Node<'Values', { output: readonly Column[]; rows: readonly (readonly Value[])[] }>;
export type Range = Node<
  'Range',
  { output: readonly Column[]; start: bigint; end: bigint; step: bigint; partitionCount?: number }
>;
export type Project = Node<'Project', { items: readonly Named[] }>;
export type Filter = Node<'Filter', { condition: Expr }>;
export type Join = Node<'Join', { joinType: JoinType; condition: Expr; mark?: Column }>;
/** Without groups it gives one row, also for no input. Without aggregates it is DISTINCT. */
export type Aggregate = Node<
  'Aggregate',
  {
    groups: readonly Named[];
    aggregates: readonly Named<AggregateCall>[];
    /** Set where an aggregate above merges the rows of this one, which may then give a group in several parts. */
    mayRepeatGroups?: true;
  }
>;
export type Sort = Node<'Sort', { keys: readonly SortKey[] }>;
/** `limit` is Infinity when there is only an offset. */
export type Limit = Node<'Limit', { limit: number; offset: number }>;
/** Without `shuffles` it only joins neighbouring partitions, and has no keys. Its keys are columns. */
export type Repartition = Node<'Repartition', { count: number; keys: readonly Expr[]; shuffles: boolean }>;
/** UNION ALL. Its inputs have the output's types, by position. */
export type Union = Node<'Union', { output: readonly Column[] }>;
/** Marks where a name was expanded, so that the cache entry of that name can take its place. */
export type View = Node<'View', { name: string; origin: Origin }>;
/** Identifies the definition of a table, a view or a DataFrame, whatever it is called. */
export type Origin = string;

/** Adds a column per call. All calls have the same PARTITION BY and ORDER BY. */
export type Window = Node<'Window', { items: readonly Named<WindowCall>[] }>;
/** Gives each row once per projection, with the projection's values added as `columns`. */
export type Expand = Node<'Expand', { columns: readonly Column[]; projections: readonly (readonly Expr[])[] }>;
/** Gives each row once per element of the array or map `source`, with the element added as `columns`. */
export type Generate = Node<'Generate', { source: Expr; shape: RowShape; columns: readonly Column[] }>;
/** Joins each row to the rows that the subquery gives for it, which are added as `columns`. */
export type LateralJoin = Node<
  'LateralJoin',
  { joinType: 'inner' | 'left'; subquery: Subquery; columns: readonly Column[]; condition: Expr }
>;
/**
 * The rows of its first input, then those of its second for the rows of the round before, until a round gives none or
 * there are `wantedRows`. `depth` counts the recursions around it.
 */
export type Recursion = Node<
  'Recursion',
  { output: readonly Column[]; depth: number; maxLevels: number; maxRows: number; wantedRows: number }
>;
/** The rows of the last round of the nearest Recursion of that depth. */
export type RecursiveReference = Node<'RecursiveReference', { output: readonly Column[]; depth: number }>;

export type Plan =
  | Scan
  | InMemoryRelation
  | SharedScan
  | Values
  | Range
  | Project
  | Filter
  | Join
  | Aggregate
  | Sort
  | Limit
  | Repartition
  | Union
  | View
  | Window
  | Expand
  | Generate
  | LateralJoin
  | Recursion
  | RecursiveReference;

export const ONE_ROW: Values = { kind: 'Values', inputs: [], output: [], rows: [[]] };

export const project = (input: Plan, items: readonly Named[]): Project => ({ kind: 'Project', inputs: [input], items });
export const filter = (input: Plan, conditions: readonly Expr[]): Plan =>
  conditions.length === 0 ? input : { kind: 'Filter', inputs: [input], condition: allOf(conditions) };
export const join = (joinType: JoinType, left: Plan, right: Plan, conditions: readonly Expr[]): Join => ({
  kind: 'Join',
  inputs: [left, right],
  joinType,
  condition: allOf(conditions),
});
export const aggregate = (
  input: Plan,
  groups: readonly Named[],
  aggregates: readonly Named<AggregateCall>[],
): Aggregate => ({ kind: 'Aggregate', inputs: [input], groups, aggregates });
export const cachedScan = (
  relation: CachedRelation,
  output: readonly Column[],
  definition?: Plan,
): InMemoryRelation => ({
  kind: 'InMemoryRelation',
  inputs: [],
  relation,
  output,
  ordinals: [...output.keys()],
  definition,
});
export const distinct = (input: Plan) => aggregate(input, outputOf(input).map(passed), []);

export const withItems = (plan: Plan, items: readonly Named[]) =>
  project(plan, [...outputOf(plan).map(passed), ...items]);

/** `plan`, with exactly these of its columns. */
export function keepColumns(plan: Plan, columns: readonly Column[]): Plan {
  const output = outputOf(plan);
  return output.length === columns.length && output.every(({ id }, i) => id === columns[i].id)
    ? plan
    : project(plan, columns.map(passed));
}

/** Whether a join fills that side's columns with NULLs for rows of the other side. */
export const padsLeft = (joinType: JoinType) => joinType === 'right' || joinType === 'full';
export const padsRight = (joinType: JoinType) => joinType === 'left' || joinType === 'full' || joinType === 'single';

function joinOutput(
  { joinType, mark }: Pick<Join, 'joinType' | 'mark'>,
  left: readonly Column[],
  right: readonly Column[],
): readonly Column[] {
  if (joinType === 'semi' || joinType === 'anti') return left;
  if (mark) return [...left, mark];
  return [
    ...(padsLeft(joinType) ? left.map(asNullable) : left),
    ...(padsRight(joinType) ? right.map(asNullable) : right),
  ];
}

function computeOutput(plan: Plan, inputs: (readonly Column[])[]): readonly Column[] {
  switch (plan.kind) {
    case 'Scan':
    case 'InMemoryRelation':
    case 'SharedScan':
    case 'Values':
    case 'Range':
    case 'Union':
    case 'Recursion':
    case 'RecursiveReference':
      return plan.output;
    case 'Window':
      return [...inputs[0], ...plan.items.map(({ column }) => column)];
    case 'Expand':
    case 'Generate':
    case 'LateralJoin':
      return [...inputs[0], ...plan.columns];
    case 'Project':
      return plan.items.map(({ column }) => column);
    case 'Aggregate':
      return [...plan.groups, ...plan.aggregates].map(({ column }) => column);
    case 'Join':
      return joinOutput(plan, inputs[0], inputs[1]);
    case 'Filter':
    case 'Sort':
    case 'Limit':
    case 'Repartition':
    case 'View':
      return inputs[0];
  }
}

const outputs = new WeakMap<Plan, readonly Column[]>();

export const outputOf = (plan: Plan): readonly Column[] =>
  plan.inputs.length === 0 ? computeOutput(plan, []) : (outputs.get(plan) ?? foldUp(plan, computeOutput, outputs));

const outputIds = new WeakMap<readonly Column[], ReadonlySet<number>>();

/** Rules ask this of the same inputs again and again, and a filter gives the very list of columns that it takes. */
export function outputIdsOf(plan: Plan): ReadonlySet<number> {
  const output = outputOf(plan);
  let ids = outputIds.get(output);
  if (!ids) {
    ids = idsOf(output);
    outputIds.set(output, ids);
  }
  return ids;
}

export const exprsOf = (items: readonly { expr: Expr }[]) => items.map(({ expr }) => expr);

/** The node's own expressions. */
export function expressionsOf(plan: Plan): readonly Expr[] {
  switch (plan.kind) {
    case 'Project':
    case 'Window':
      return exprsOf(plan.items);
    case 'Filter':
    case 'Join':
      return [plan.condition];
    case 'Aggregate':
      return [...exprsOf(plan.groups), ...exprsOf(plan.aggregates)];
    case 'Sort':
      return exprsOf(plan.keys);
    case 'Repartition':
      return plan.keys;
    case 'Expand':
      return plan.projections.flat();
    case 'Generate':
      return [plan.source];
    case 'LateralJoin':
      return [plan.subquery, plan.condition];
    case 'Recursion':
    case 'RecursiveReference':
    case 'Scan':
    case 'InMemoryRelation':
    case 'SharedScan':
    case 'Values':
    case 'Range':
    case 'Union':
    case 'Limit':
    case 'View':
      return [];
  }
}

/** `next` gives the new expressions in the order of `expressionsOf`. */
function withExpressions(plan: Plan, next: <E extends Expr>() => E): Plan {
  const each = <T extends { expr: Expr }>(items: readonly T[]) => items.map((item) => ({ ...item, expr: next() }));
  switch (plan.kind) {
    case 'Project':
      return { ...plan, items: each(plan.items) };
    case 'Window':
      return { ...plan, items: each(plan.items) };
    case 'Filter':
    case 'Join':
      return { ...plan, condition: next() };
    case 'Aggregate':
      return { ...plan, groups: each(plan.groups), aggregates: each(plan.aggregates) };
    case 'Sort':
      return { ...plan, keys: each(plan.keys) };
    case 'Repartition':
      return { ...plan, keys: plan.keys.map(next) };
    case 'Expand':
      return { ...plan, projections: plan.projections.map((exprs) => exprs.map(next)) };
    case 'Generate':
      return { ...plan, source: next() };
    case 'LateralJoin':
      return { ...plan, subquery: next(), condition: next() };
    default:
      throw new Error(`${plan.kind} has no expressions`);
  }
}

/** Maps the node's own expressions. An aggregate call, a window call and a lateral subquery must stay what they are. */
export function mapExpressions(plan: Plan, map: (expr: Expr) => Expr): Plan {
  const old = expressionsOf(plan);
  const mapped = old.map((expr) => map(expr));
  let position = 0;
  return mapped.every((expr, i) => expr === old[i]) ? plan : withExpressions(plan, <E>() => mapped[position++] as E);
}

export const rangeLength = ({ start, end, step }: Pick<Range, 'start' | 'end' | 'step'>) =>
  Math.max(0, Number((end - start + step - (step > 0n ? 1n : -1n)) / step));

/** The outermost View of a plan that only reads one name, perhaps under other column names. */
export function viewIn(root: Plan): View {
  let plan = root;
  while (plan.kind !== 'View') plan = plan.inputs[0];
  return plan;
}
